package primetest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func listProcesses() ([]Running, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var all []Running
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		p := Running{PID: pid, Command: procFile(pid, "cmdline")}
		if p.Command == "" {
			continue // a zombie, a kernel thread, or gone
		}
		p.Env = procFile(pid, "environ")
		// The name in parentheses may hold anything; state and parent follow it.
		stat := procFile(pid, "stat")
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			p.ParentPID, _ = strconv.Atoi(fields[1])
		}
		all = append(all, p)
	}
	return all, nil
}

// procFile is empty for a process that has ended or belongs to someone else.
func procFile(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return strings.ReplaceAll(string(data), "\x00", " ")
}
