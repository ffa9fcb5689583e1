package jsonfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const updatesPerWriter = 5

func TestMain(m *testing.M) {
	role := os.Getenv("JSONFILE_ROLE")
	if role == "" {
		os.Exit(m.Run())
	}
	if err := play(role, &File{Path: os.Args[1]}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// play is what this binary does as a subprocess.
func play(role string, f *File) error {
	ctx := context.Background()
	switch role {
	case "stall":
		return f.Update(ctx, func(d *Document) error {
			err := set("unfinished", "1")(d)
			fmt.Println("editing")
			_, _ = io.Copy(io.Discard, os.Stdin)
			return err
		})
	case "read-only":
		if os.Getuid() == 0 { // Root may write anywhere.
			if err := syscall.Setuid(65534); err != nil {
				return err
			}
		}
		_, err := f.Reserve()
		return err
	case "full disk":
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4, Max: 4}); err != nil {
			return err
		}
		_, err := f.Reserve()
		return errors.Join(err, f.Update(ctx, set("a", "1")))
	}
	for i := range updatesPerWriter {
		if err := f.Update(ctx, set(fmt.Sprint(role, "-", i), "true")); err != nil {
			return err
		}
		if _, err := f.Read(); err != nil {
			return err
		}
	}
	return nil
}

func subprocess(t *testing.T, role string, f *File) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], f.Path)
	cmd.Env = append(os.Environ(), "JSONFILE_ROLE="+role)
	return cmd
}

// startStalledWriter starts a writer that holds f's lock until its input is closed.
func startStalledWriter(t *testing.T, f *File) (writer *exec.Cmd, input io.Closer) {
	writer = subprocess(t, "stall", f)
	input, err := writer.StdinPipe()
	must(t, err)
	stdout, err := writer.StdoutPipe()
	must(t, err)
	must(t, writer.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	return writer, input
}

func TestEveryUpdateSurvivesAKilledWriter(t *testing.T) {
	f := newFile(t, `{"kept": true}`)
	victim, _ := startStalledWriter(t, f)
	// The lock would not go stale for an hour, so only the writer's death frees it.
	must(t, victim.Process.Signal(syscall.SIGSTOP))
	must(t, os.Chtimes(f.Path+".lock", time.Time{}, time.Now().Add(time.Hour)))

	writers := make([]*exec.Cmd, 12)
	for i := range writers {
		writers[i] = subprocess(t, fmt.Sprint("writer", i), f)
		writers[i].Stderr = os.Stderr
		must(t, writers[i].Start())
	}
	must(t, victim.Process.Kill())
	_ = victim.Wait()
	for _, writer := range writers {
		must(t, writer.Wait())
	}

	doc, err := f.Read()
	must(t, err)
	if keys := doc.Keys(); len(keys) != 1+len(writers)*updatesPerWriter || doc.Get("unfinished") != nil {
		t.Errorf("the file has %d members: %q", len(keys), keys)
	}
	expectSiblings(t, f)
}

func TestFullDiskLosesNothing(t *testing.T) {
	f := newFile(t, `{"kept": true}`)
	out, _ := subprocess(t, "full disk", f).CombinedOutput()
	if strings.Count(string(out), "cannot write "+f.Path) != 2 {
		t.Errorf("want both Reserve and Update to fail, got %q", out)
	}
	expectContent(t, f.Path, `{"kept": true}`)
	expectSiblings(t, f)
}

func TestReserveFailsInAReadOnlyDirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "agent")
	must(t, os.Mkdir(dir, 0o555))
	cmd := subprocess(t, "read-only", &File{Path: "auth.json"})
	cmd.Dir = dir
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "permission denied") {
		t.Errorf("got %q", out)
	}
}
