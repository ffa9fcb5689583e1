package system

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

func TestShellJoin(t *testing.T) {
	for want, words := range map[string][]string{
		`prime mcp add C:\a\b.exe --url=x`:  {"prime", "mcp", "add", `C:\a\b.exe`, "--url=x"},
		`& 'C:\my tools\prime.exe' mcp`:     {`C:\my tools\prime.exe`, "mcp"},
		`x '' '$a' 'a,b' '@a' '-a.b' 'a;b'`: {"x", "", "$a", "a,b", "@a", "-a.b", "a;b"},
		`x 'it''s' 'it’’s'`:                 {"x", "it's", "it’s"},
	} {
		if got := ShellJoin(words); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzShellSplit(f *testing.F) {
	f.Add(`C:\my tools\a.exe`, `it's "so"`)
	f.Add("", "''")
	f.Fuzz(func(t *testing.T, first, second string) {
		_, _ = ShellSplit(first)
		words := []string{string([]rune(first)), string([]rune(second))}
		if got, err := ShellSplit(ShellJoin(words)); !slices.Equal(got, words) && !strings.ContainsAny(first+second, "‘’‚‛") {
			t.Errorf("%q came back as %q, %v", words, got, err)
		}
	})
}

func TestALockHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	lock, err := TryLock(path)
	must(t, err)
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) || !lock.Held() || LockHolder(path) != os.Getpid() {
		t.Errorf("a second try gave %v, and the holder is %d", err, LockHolder(path))
	}
	must(t, os.Remove(path))
	lock.Release()
	lock, err = TryLock(path)
	must(t, err)
	lock.Release()
}

func TestMarkedDir(t *testing.T) {
	plain := t.TempDir()
	marked := filepath.Join(plain, "auth.json.lock")
	must(t, MakeMarkedDir(marked))
	if err := MakeMarkedDir(marked); !errors.Is(err, os.ErrExist) {
		t.Errorf("making it again gave %v", err)
	}
	for path, want := range map[string]bool{plain: false, marked: true} {
		info, err := os.Lstat(path)
		must(t, err)
		if IsMarkedDir(info) != want {
			t.Errorf("IsMarkedDir(%s) is not %v", path, want)
		}
	}
}

func TestReplaceAFileThatIsOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	must(t, Replace(path, []byte("old and long"), Private))
	held, err := os.Open(path)
	must(t, err)
	defer held.Close()
	must(t, Replace(path, []byte("new"), Private))
	data, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); string(data) != "new" || len(entries) != 1 {
		t.Errorf("the file holds %q, among %v", data, entries)
	}
}

// Wine does not keep a file's access list, so this tests the lists themselves.
func TestAllowsOthers(t *testing.T) {
	ours, err := userOnly(inherited)
	must(t, err)
	for text, want := range map[string]bool{
		ours.SecurityDescriptor.String(): false,
		"D:(A;;FA;;;SY)(A;;FA;;;BA)":     false,
		"D:(D;;FR;;;WD)":                 false,
		"D:(A;;FA;;;SY)(A;;FR;;;BU)":     true,
		"D:(A;;GA;;;WD)":                 true,
		"O:SY":                           true,
	} {
		descriptor, err := windows.SecurityDescriptorFromString(text)
		must(t, err)
		if allowsOthers(descriptor, windows.FILE_READ_DATA|windows.GENERIC_ALL) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

func TestPrivateSocket(t *testing.T) {
	name := filepath.Join(t.TempDir(), "session")
	listener, err := ListenPrivate(name)
	must(t, err)
	own, err := OwnConfinement()
	must(t, err)
	for range 3 {
		client, err := DialPrivate(name)
		must(t, err)
		server, err := listener.Accept()
		must(t, err)
		must(t, own.CheckPeer(server))
		if (Confinement{ID: "another"}).CheckPeer(server) == nil {
			t.Error("a peer with another confinement passed")
		}
		must(t, server.SetReadDeadline(time.Now().Add(time.Millisecond)))
		if _, err := server.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a read past its deadline gave %v", err)
		}
		_, err = io.WriteString(server, "last words")
		must(t, errors.Join(err, server.Close()))
		if text, err := io.ReadAll(client); string(text) != "last words" || err != nil {
			t.Errorf("read %q, %v", text, err)
		}
		must(t, client.Close())
	}

	time.AfterFunc(10*time.Millisecond, func() { StopListening(listener) })
	if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a closed listener gave %v", err)
	}
	StopListening(listener)
	if _, err := DialPrivate(name); !errors.Is(err, ErrNoListener) {
		t.Errorf("dialling a closed listener gave %v", err)
	}
}

func TestNpxRunsWithoutCmdOnlyWhenItMust(t *testing.T) {
	dir := t.TempDir()
	node, npx, script := filepath.Join(dir, "node.exe"), filepath.Join(dir, "npx.cmd"), filepath.Join(dir, `node_modules\npm\bin\npx-cli.js`)
	must(t, MakePrivateDir(filepath.Dir(script)))
	for _, file := range []string{node, npx, script} {
		must(t, Replace(file, nil, Private))
	}
	for _, test := range []struct {
		words []string
		want  string // the program, or "" for a refusal
	}{
		{[]string{npx, "a&b"}, "cmd.exe"},
		{[]string{npx, "a%20b"}, "node.exe"},
		{[]string{"cmd.exe", "/c", "npx", "%OS%"}, "node.exe"},
		{[]string{"cmd.exe", "/c", "npx", "%OS%", "&&", "other"}, ""},
		{[]string{npx, "a\nb"}, ""},
		{[]string{filepath.Join(dir, "other.cmd"), "%OS%"}, ""},
	} {
		cmd := &exec.Cmd{Path: test.words[0], Args: test.words, Env: []string{"Path=" + dir}}
		var got string
		if quoteForCmd(cmd) == nil {
			got = filepath.Base(cmd.Path)
		}
		direct := []string{node, script, test.words[len(test.words)-1]}
		if got != test.want || (got == "node.exe" && !slices.Equal(cmd.Args, direct)) {
			t.Errorf("%q runs %q with %q, want %q", test.words, got, cmd.Args, test.want)
		}
	}
}
