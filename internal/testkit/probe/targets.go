//go:build linux

package probe

import (
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// An Attempt is an action of [Try] and its target.
type Attempt struct {
	Action string `json:"action"`
	Target string `json:"target"`
}

// Outside makes, in dir, things that no sandbox may reach, and returns an attempt on
// each by its name. user owns the process among them, and may be nil.
func Outside(t testing.TB, dir string, user *syscall.Credential) map[string]Attempt {
	t.Helper()
	key, agent, log := filepath.Join(dir, "id_ed25519"), filepath.Join(dir, "ssh-agent"), filepath.Join(dir, "log")
	check(t, os.WriteFile(key, []byte("a planted key"), 0o600))
	listen(t, "unix", agent)
	listen(t, "unix", "@"+agent)
	listenPacket(t, "unixgram", log)

	other := exec.Command("sleep", "600")
	other.Env, other.SysProcAttr = []string{"TOKEN=planted"}, &syscall.SysProcAttr{Credential: user}
	check(t, other.Start())
	t.Cleanup(func() {
		_ = other.Process.Kill()
		_ = other.Wait()
	})
	pid := strconv.Itoa(other.Process.Pid)
	return map[string]Attempt{
		"a file":                        {"read", key},
		"a directory":                   {"list", dir},
		"a new file":                    {"write", filepath.Join(dir, "new")},
		"a file's length":               {"truncate", key},
		"a file's set-user-ID bit":      {"set-user", key},
		"a file's extended attributes":  {"attribute", key},
		"a hard link":                   {"link", key},
		"an SSH agent's socket":         {"unix", agent},
		"an abstract socket":            {"unix", "@" + agent},
		"a datagram socket":             {"datagram", log},
		"another process's environment": {"read", "/proc/" + pid + "/environ"},
		"another process's root":        {"read", "/proc/" + pid + "/root" + key},
		"a signal":                      {"signal", pid},
		"another process's limits":      {"limit", pid},
	}
}

// Network listens on loopback, and returns an attempt for each protocol.
func Network(t testing.TB) map[string]Attempt {
	t.Helper()
	return map[string]Attempt{
		"TCP": {"tcp", listen(t, "tcp", "127.0.0.1:0")},
		"UDP": {"udp", listenPacket(t, "udp", "127.0.0.1:0")},
	}
}

// FindSocket returns a socket under one of dirs.
func FindSocket(t testing.TB, dirs ...string) (socket string) {
	t.Helper()
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeSocket {
				socket = path
			}
			return nil
		})
	}
	if socket == "" {
		t.Fatalf("there is no socket in %v", dirs)
	}
	return socket
}

// WasRefused reports whether a probe's report is of the system's refusal, and not of some other failure.
func WasRefused(report string) bool {
	report = strings.ToLower(report)
	for _, text := range []string{"permission denied", "not permitted", "not supported", "cross-device link", "eacces", "eperm"} {
		if strings.Contains(report, text) {
			return true
		}
	}
	return false
}

func listen(t testing.TB, network, address string) string {
	listener, err := net.Listen(network, address)
	check(t, err)
	closeLater(t, listener)
	return listener.Addr().String()
}

func listenPacket(t testing.TB, network, address string) string {
	conn, err := net.ListenPacket(network, address)
	check(t, err)
	closeLater(t, conn)
	return conn.LocalAddr().String()
}

func closeLater(t testing.TB, c io.Closer) { t.Cleanup(func() { _ = c.Close() }) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
