package plugins

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+) ?([^\n]*)\n(.*?)^```$")

// A step is a command of the tutorial, and the lines shown after it. In those, …
// stands for any text, and the real output may have more lines.
type step struct {
	command string
	shown   []string
}

// steps reads the console blocks. A block that is headed by a file's name writes that file.
func steps(t *testing.T, page string) (all []step) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		language, file, text := block[1], block[2], block[3]
		switch {
		case file != "":
			all = append(all, step{command: fmt.Sprintf("cat >%s <<'END'\n%sEND", file, text)})
		case language != "console" || !strings.HasPrefix(text, "$ "):
			t.Fatalf("this block would go untested:\n%s", block[0])
		default:
			for line := range strings.Lines(text) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					all = append(all, step{command: command})
				} else if line = strings.TrimSpace(line); line != "" {
					all[len(all)-1].shown = append(all[len(all)-1].shown, line)
				}
			}
		}
	}
	return all
}

func (s step) matches(output string) bool {
	lines := strings.Join(s.shown, "…\n…")
	pattern := strings.NewReplacer("…\n…", `(?s:.*)`, "…", ".*").Replace(regexp.QuoteMeta(lines))
	return regexp.MustCompile(regexp.MustCompile(" +").ReplaceAllString(pattern, `\s+`)).MatchString(output)
}

func TestTutorialRunsAsWritten(t *testing.T) {
	primetest.Slow(t)
	w := newWorld(t)
	root := primetest.Root(t)
	all := steps(t, w.ReadFile(filepath.Join(root, "docs", "plugin-tutorial.md")))
	if len(all) == 0 {
		t.Fatal("the tutorial has no commands")
	}
	const separator = "=== next step ==="
	script := "set -e\n"
	for _, s := range all {
		script += s.command + "\necho '" + separator + "'\n"
	}

	// The page's two preconditions, and what go would have found in the real home.
	w.Env["PRIME_SRC"] = root
	w.Env["PATH"] = w.Home + ":" + w.Env["PATH"]
	primetest.Check(w.t, os.Symlink(primetest.Binary(t), filepath.Join(w.Home, "prime")))
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"} {
		w.Env[name] = strings.TrimSpace(w.run(root, "go", "env", name))
	}

	// A file, since a pipe would be held open by a server that a failure left running.
	transcript, err := os.Create(filepath.Join(w.Home, "transcript"))
	primetest.Check(w.t, err)
	defer transcript.Close()
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = w.Dir, append(os.Environ(), w.Environ()...), transcript, transcript
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	primetest.Check(w.t, shell.Start())
	err = shell.Wait()

	outputs := strings.Split(w.ReadFile(transcript.Name()), separator+"\n")
	if last := len(outputs) - 1; err != nil {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
		t.Fatalf("$ %s%v\n%s", all[last].command, err, outputs[last])
	}
	for i, s := range all {
		if !s.matches(outputs[i]) {
			t.Errorf("$ %sthe page shows:\n%s\nbut it printed:\n%s", s.command, strings.Join(s.shown, "\n"), outputs[i])
		}
	}
}
