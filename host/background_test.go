package host_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// closeDuring closes h once the task has started a process.
func closeDuring(t *testing.T, h *host.Host, task func(context.Context) error, awaitPID func() int) {
	t.Helper()
	failed := make(chan error, 1)
	go func() { failed <- task(t.Context()) }()
	pid := awaitPID()
	_ = h.Close()
	if syscall.Kill(pid, 0) == nil {
		t.Fatal("the process outlived Close")
	}
	wantCode(t, <-failed, host.CodeInterrupted)
}

func errorOf[T any](_ T, err error) error { return err }

func TestCloseEndsACheckOfAServer(t *testing.T) {
	for name, task := range map[string]func(context.Context, *host.Host) error{
		"Verify": func(ctx context.Context, h *host.Host) error { return errorOf(h.Verify(ctx, "s")) },
		"Doctor": func(ctx context.Context, h *host.Host) error { return errorOf(h.Doctor(ctx, "s")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := primetest.New(t)
			server := w.AddStdio("s", testserver.Script{Ignore: []string{"tools/list"}})
			h := newHost(t, w)
			closeDuring(t, h, func(ctx context.Context) error { return task(ctx, h) }, func() int {
				server.Await("tools/list", 1)
				return server.Entries(testserver.Started)[0].PID
			})
		})
	}
}

func TestCloseEndsATrialOfAPlugin(t *testing.T) {
	for name, task := range map[string]func(context.Context, *host.Host, string) error{
		"Install": func(ctx context.Context, h *host.Host, path string) error {
			return errorOf(h.InstallPlugin(ctx, path, ""))
		},
		"Check": func(ctx context.Context, h *host.Host, path string) error {
			return errorOf(h.CheckPlugin(ctx, path, nil))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, dir := newHost(t, primetest.New(t)), t.TempDir()
			plugin, pipe := filepath.Join(dir, "hangs"), filepath.Join(dir, "pid")
			if err := syscall.Mkfifo(pipe, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(plugin, []byte("#!/bin/sh\necho $$ >'"+pipe+"'\nexec sleep 60\n"), 0o700); err != nil {
				t.Fatal(err)
			}
			closeDuring(t, h, func(ctx context.Context) error { return task(ctx, h, plugin) }, func() int {
				return must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(pipe))(t)))))(t)
			})
		})
	}
}
