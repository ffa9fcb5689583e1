package stdio

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/internal/base/cmdline"
	"github.com/prime-mcp/prime/internal/base/system"
)

// needs are the files that a program has to read in order to start.
//
// A server may be able to change its own files, and so to plant links for its next
// start. Each path is therefore judged by its real name, and only code is granted.
type needs struct {
	paths []string
	// moreBinDirs go at the end of the program's PATH.
	moreBinDirs []string

	environ []string
	seen    map[string]bool
}

var (
	runtimes         = []string{"node", "npx", "tsx", "bun", "deno", "python", "python3", "uv", "uvx", "java", "ruby", "php"}
	scriptExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".pyz", ".jar", ".rb", ".php", ".sh"}
)

func findNeeds(cmd *exec.Cmd) *needs {
	n := &needs{environ: cmd.Env, seen: map[string]bool{}}
	n.addProgram(from(cmd.Dir, cmd.Path))
	name := filepath.Base(cmd.Path)
	if cmdline.IsShell(name) || name == "env" {
		for word := range strings.FieldsSeq(strings.Join(cmd.Args[1:], " ")) {
			if slices.Contains(runtimes, word) {
				n.addProgram(system.FindProgram(word, n.environ))
			}
		}
	}
	if cmdline.IsShell(name) || slices.Contains(runtimes, strings.TrimRight(name, "0123456789.")) {
		n.addScript(cmd.Dir, cmd.Args[1:])
	}
	return n
}

// addScript adds the script that a runtime's arguments name. A file after the
// first plain argument is the server's data, for which it needs a grant.
func (n *needs) addScript(dir string, args []string) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") || arg == "run" || arg == "tsx" {
			continue
		}
		if file := realPath(from(dir, arg)); isScript(file) {
			n.paths = append(n.paths, file)
			n.addPackage(file)
		}
		return
	}
}

func isScript(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && slices.Contains(scriptExtensions, filepath.Ext(file))
}

// addProgram adds an executable, its installation and its interpreter.
func (n *needs) addProgram(path string) {
	info, err := os.Stat(path)
	if n.seen[path] || err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	n.seen[path] = true
	file := realPath(path)
	n.paths = append(n.paths, file)
	// A virtual environment's python is a link out of it, so both ends count.
	n.addVirtualEnv(filepath.Dir(realPath(filepath.Dir(path))))
	n.addVirtualEnv(filepath.Dir(filepath.Dir(file)))
	n.addInstallation(filepath.Dir(file))
	n.addProgram(system.Interpreter(file, n.environ))
	// A virtual environment's commands have no extension, and are no part of the project around it.
	if isScript(file) || slices.Contains(strings.Split(file, "/"), "node_modules") {
		n.addPackage(file)
	}
	switch filepath.Base(path) {
	case "uvx":
		n.addProgram(filepath.Join(filepath.Dir(file), "uv"))
	case "uv":
		n.addPythonsForUV()
	}
}

// addInstallation adds the runtime whose programs are in dir, as nvm, pyenv, conda or a tarball lays it out.
func (n *needs) addInstallation(dir string) {
	prefix := filepath.Dir(dir)
	switch filepath.Base(dir) {
	case "shims":
		// A shim of pyenv or rbenv runs the manager, which picks among its versions.
		n.addParts(prefix, "shims", "versions", "version", "libexec", "bin", "plugins", "pyenv.d", "rbenv.d")
	case "bin":
		// In a prefix such as ~/.local, the rest is the user's own. A runtime comes with headers.
		n.addParts(prefix, "lib", "lib64", "libexec")
		if exists(prefix, "include") {
			n.addParts(prefix, "bin", "include")
		}
		if exists(prefix, "conda-meta") {
			n.addParts(prefix, "ssl", "share")
		}
		if exists(dir, "java") {
			n.addParts(prefix, "conf")
		}
	}
}

// addVirtualEnv adds dir if it is one, with the Python that it was made from (PEP 405).
func (n *needs) addVirtualEnv(dir string) {
	config, err := os.ReadFile(filepath.Join(dir, "pyvenv.cfg"))
	if err != nil {
		return
	}
	n.addParts(dir, "pyvenv.cfg", "bin", "lib", "lib64")
	if home := readSettings(config)["home"]; filepath.IsAbs(home) {
		n.addInstallation(realPath(home))
	}
}

// addPythonsForUV adds those that uv would find outside the sandbox, so that it need not download one.
func (n *needs) addPythonsForUV() {
	n.addProgram(system.FindProgram("python3", n.environ))
	n.addProgram(system.FindProgram("python", n.environ))
	managed := cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), filepath.Join(userDir("XDG_DATA_HOME", ".local/share"), "uv", "python"))
	versions, _ := os.ReadDir(managed)
	for _, version := range versions {
		if bin := filepath.Join(managed, version.Name(), "bin"); exists(bin, "python3") {
			n.addProgram(filepath.Join(bin, "python3"))
			n.moreBinDirs = append(n.moreBinDirs, bin)
		}
	}
}

// addPackage adds the nearest directory above a script that has a manifest, and
// each node_modules in which Node would look.
func (n *needs) addPackage(script string) {
	found := false
	for dir := filepath.Dir(script); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		hasManifest := exists(dir, "package.json") || exists(dir, "pyproject.toml")
		if hasManifest && !found && !isShared(dir) {
			n.paths, found = append(n.paths, dir), true
		}
		n.addParts(dir, "node_modules")
	}
}

// isShared reports whether dir is one like /tmp, where anyone may have left a manifest.
func isShared(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode()&os.ModeSticky != 0
}

// addParts adds those of the named members of dir that are there under their own names.
func (n *needs) addParts(dir string, names ...string) {
	for _, name := range names {
		if path := filepath.Join(dir, name); exists(path) && filepath.Base(realPath(path)) == name {
			n.paths = append(n.paths, path)
		}
	}
}
