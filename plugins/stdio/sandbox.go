package stdio

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/sdk"
)

// Go runs no code between fork and exec. So a sandboxed server starts as this
// program again, which confines itself and then becomes the server:
//
//	PROGRAM __sandbox SANDBOX-AS-JSON PATH ARGV...
const enterArg = system.SandboxArg

// This is in init so that no program that links the plugin can forget it, and because
// init runs on the first thread, which alone is set to die with its parent.
func init() {
	if len(os.Args) < 5 || os.Args[1] != enterArg {
		return
	}
	var confined system.Sandbox
	err := json.Unmarshal([]byte(os.Args[2]), &confined)
	if err == nil {
		err = confined.Exec(os.Args[3], os.Args[4:])
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// systemPaths are what any program may read.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store", "/gnu/store",
	"/home/linuxbrew/.linuxbrew/Cellar", "/home/linuxbrew/.linuxbrew/lib", "/home/linuxbrew/.linuxbrew/etc",
	// This is often a link to a file that its owner replaces.
	"/etc/resolv.conf", "/run/systemd/resolve",
	// Runtimes learn their memory and processors here. Landlock itself keeps
	// the memory, environment and open files of other processes closed.
	"/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup", "/sys/kernel/mm/transparent_hugepage",
	"/dev/random", "/dev/urandom",
}

var harmlessDevices = []string{"/dev/null", "/dev/zero", "/dev/full"}

// A sandbox is the option that the host adds for an entry's sandbox. It is not in
// the schema, since only the host may write it. Its paths hold no links.
type sandbox struct {
	system.Sandbox
	// Private is the connection's own directory.
	Private string
	// Hidden is the agent directory, and the places that its files link to.
	Hidden []string
}

// The server is granted these two and not Private, so it cannot swap them for links.
func (s *sandbox) home() string { return filepath.Join(s.Private, "home") }
func (s *sandbox) temp() string { return filepath.Join(s.Private, "tmp") }

// confine changes cmd to run in the sandbox.
func (s *sandbox) confine(cmd *exec.Cmd) error {
	if err := system.ResolveCommand(cmd); err != nil {
		return sdk.Errorf(sdk.Unavailable, "%v", err)
	}
	program := findNeeds(cmd)
	if file := realPath(from(cmd.Dir, cmd.Path)); isWithin(s.Hidden, file) {
		return sdk.Errorf(sdk.Invalid, "%s is in the agent directory, which a sandboxed server cannot read", file)
	}
	s.grantReading(slices.Concat(program.paths, certificates(cmd.Env)))
	for _, dir := range []string{s.home(), s.temp()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return sdk.Errorf(sdk.Unavailable, "cannot make the sandbox's private directory: %v", err)
		}
	}
	s.Write = slices.Concat(s.Write, []string{s.home(), s.temp()}, harmlessDevices)

	// Many servers look for a .env or the like where they run, and fail if it is closed to them.
	if cmd.Dir == "" && !s.reaches(realPath(from("", "."))) && !namesLocalFile(cmd) {
		cmd.Dir = s.home()
	}
	cmd.Env = s.environment(cmd.Env, program.moreBinDirs)
	rules, err := json.Marshal(s.Sandbox)
	// This name still holds if the binary has been upgraded meanwhile.
	cmd.Path, cmd.Args = "/proc/self/exe", slices.Concat([]string{os.Args[0], enterArg, string(rules), cmd.Path}, cmd.Args)
	return err
}

// grantReading adds the system's paths and the program's own. Nobody asked for
// these, so none may open the agent directory or the whole home directory.
func (s *sandbox) grantReading(own []string) {
	closed := slices.Clone(s.Hidden)
	if home, err := os.UserHomeDir(); err == nil {
		closed = append(closed, realPath(home))
	}
	for _, path := range systemPaths {
		s.Read = append(s.Read, around(realPath(path), closed)...)
	}
	for _, path := range own {
		if path = realPath(path); !s.reaches(path) && !holdsAny(path, closed) && !isWithin(s.Hidden, path) {
			s.Read = append(s.Read, path)
		}
	}
}

// around returns paths that cover dir but for what is closed. Landlock can only grant.
func around(dir string, closed []string) (paths []string) {
	if !holdsAny(dir, closed) {
		return []string{dir}
	}
	if slices.Contains(closed, dir) {
		return nil
	}
	entries, _ := os.ReadDir(dir) // What cannot be listed is not granted.
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			paths = append(paths, around(filepath.Join(dir, entry.Name()), closed)...)
		}
	}
	return paths
}

func (s *sandbox) reaches(path string) bool { return isWithin(s.Read, path) || isWithin(s.Write, path) }

func namesLocalFile(cmd *exec.Cmd) bool {
	return !filepath.IsAbs(cmd.Path) || slices.ContainsFunc(cmd.Args[1:], func(arg string) bool {
		return !filepath.IsAbs(arg) && exists(arg)
	})
}

func isWithin(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return system.Contains(dir, path) })
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return system.Contains(dir, path) })
}

// from returns path as seen from dir, which is itself seen from our own directory.
func from(dir, path string) string {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(dir, path))
	}
	return path
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}
