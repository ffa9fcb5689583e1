package primetest

import (
	"fmt"
	"os/exec"
	"strings"
)

func listProcesses() ([]Running, error) {
	plain, err := ps("-xww")
	if err != nil {
		return nil, err
	}
	withEnv, err := ps("-xwwE")
	if err != nil {
		return nil, err
	}
	var all []Running
	for pid, p := range plain {
		p.Env = strings.TrimPrefix(withEnv[pid].Command, p.Command)
		all = append(all, p)
	}
	return all, nil
}

func ps(flags string) (map[int]Running, error) {
	table, err := exec.Command("ps", flags, "-o", "pid=,ppid=,command=").Output()
	if err != nil {
		return nil, err
	}
	found := map[int]Running{}
	for line := range strings.Lines(string(table)) {
		var p Running
		if _, err := fmt.Sscan(line, &p.PID, &p.ParentPID); err == nil {
			p.Command = strings.Join(strings.Fields(line)[2:], " ")
			found[p.PID] = p
		}
	}
	return found, nil
}
