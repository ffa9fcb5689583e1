package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/probe"
)

func TestOnlyWhatIsGrantedIsInReach(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world) {
		docs := filepath.Dir(w.WriteFile(filepath.Join(w.Home, "docs", "guide"), "text"))
		closed := probe.Outside(t, w.Home, w.user)
		primetest.Check(t, os.Symlink(closed["a file"].Target, filepath.Join(w.Dir, "link")))
		w.add("free").OK()
		w.add("held", "--allow-write", ".", "--allow-read", docs).OK()
		w.mcp("session", "start").OK()
		defer func() { w.mcp("session", "stop").OK() }()

		closed["a link out"] = attempt("read", filepath.Join(w.Dir, "link"))
		closed["the settings"] = attempt("read", w.SettingsPath())
		closed["the agent directory"] = attempt("list", w.AgentDir)
		closed["other servers' homes"] = attempt("list", filepath.Join(w.AgentDir, "mcp-host"))
		closed["the temporary directory"] = attempt("write", filepath.Join(w.TempDir, "new"))
		closed["a grant for reading"] = attempt("write", filepath.Join(docs, "guide"))
		closed["the session's socket"] = attempt("unix", probe.FindSocket(t, w.AgentDir, w.TempDir))
		w.want("held", refused, closed)
		w.want("free", reached, closed)

		w.want("held", reached, map[string]probe.Attempt{
			"a grant for reading":  attempt("read", filepath.Join(docs, "guide")),
			"a grant for writing":  attempt("move", w.Dir),
			"its home":             attempt("move", "$HOME"),
			"its temporary folder": attempt("move", "$TMPDIR"),
			"the system":           attempt("read", "/etc/passwd"),
			"itself":               attempt("signal-self", ""),
		})
	})
}

func TestTheNetworkIsOnUntilItIsTakenAway(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world) {
		network := probe.Network(t)
		w.add("p", "--sandbox", "--keep-alive").OK()
		defer func() { w.mcp("session", "stop") }()
		w.want("p", reached, network)
		w.mcp("set", "p", "--no-network").OK()
		w.want("p", refused, network)
		w.mcp("set", "p", "--unset", "no-network").OK()
		w.want("p", reached, network)
		w.want("p", refused, one("list", w.Home))
	})
}

func TestDotIsEachCallersOwnPlace(t *testing.T) {
	w := newWorld(t)
	first, second := filepath.Join(w.Dir, "first"), filepath.Join(w.Dir, "second")
	for _, project := range []string{first, second} {
		w.WriteFile(filepath.Join(project, ".git", "HEAD"), "")
	}
	// With a cwd of its own, only the grant tells the copies apart.
	w.add("p", "--allow-write", ".", "--cwd", "/usr").OK()
	w.StartSession()
	for own, other := range map[string]string{first: second, second: first} {
		w.Dir = filepath.Join(own, ".git")
		w.want("p", reached, one("move", own))
		w.want("p", refused, one("list", other))
	}
	for dir, cause := range map[string]string{
		w.Home: "home directory", filepath.Dir(w.Home): "home directory",
		w.AgentDir: "agent directory", filepath.Dir(w.AgentDir): "agent directory",
	} {
		w.Dir = dir
		w.mcp("call", "p", "describe").WantExit(primetest.ExitUsage).WantStderr(cause, "from a project")
	}
}

func TestAGrantThatWouldExposeTheAgentDirectoryIsRefused(t *testing.T) {
	w := newWorld(t)
	link, dotfiles := filepath.Join(w.Dir, "link"), filepath.Join(w.Home, "dotfiles")
	primetest.Check(t, os.Symlink(w.AgentDir, link))
	primetest.Check(t, os.Symlink(w.WriteFile(filepath.Join(dotfiles, "auth.json"), "{}"), filepath.Join(w.AgentDir, "auth.json")))
	for _, path := range []string{"/", "~/", w.AgentDir, w.SettingsPath(), link, dotfiles} {
		w.add("added", "--allow-read", path).WantExit(primetest.ExitUsage).WantStderr("would expose the agent directory")
		w.SetServer("written", primetest.Fields{"command": w.probe, "sandbox": map[string]any{"write": []string{path}}})
		w.mcp("call", "written", "describe").WantExit(primetest.ExitUsage).WantStderr("would expose the agent directory")
	}
}

func TestAServerCannotRedirectAGrant(t *testing.T) {
	w := newWorld(t)
	inner := filepath.Dir(w.WriteFile("inner/file", ""))
	w.add("p", "--allow-write", w.Dir, "--allow-read", inner).OK()
	primetest.Check(t, os.RemoveAll(inner))
	primetest.Check(t, os.Symlink(w.TempDir, inner))
	w.mcp("call", "p", "describe").WantExit(primetest.ExitUsage).WantStderr("a link that the server can change")
}

func TestASandboxThatCannotHoldStopsTheServer(t *testing.T) {
	w := newWorld(t)
	for want, entry := range map[string]primetest.Fields{
		"only for a server with a command": {"url": "http://127.0.0.1:1/mcp", "sandbox": map[string]any{}},
		"nothing but":                      {"command": w.probe, "sandbox": map[string]any{"net": false}},
		"must be a JSON object":            {"command": w.probe, "sandbox": true},
		"must be absolute":                 {"command": w.probe, "sandbox": map[string]any{"read": []string{"../up"}}},
		"does not exist":                   {"command": w.probe, "sandbox": map[string]any{"read": []string{w.Dir + "/gone"}}},
		"sandbox":                          {"command": w.probe, "options": map[string]any{"sandbox": map[string]any{}}},
		"is in the agent directory":        {"command": w.WriteScript(filepath.Join(w.AgentDir, "run"), "true"), "sandbox": map[string]any{}},
	} {
		w.SetServer("p", entry)
		w.mcp("call", "p", "describe").WantExit(primetest.ExitUsage).WantStderr(want)
	}
}

type description struct {
	Dir string
	Env []string
}

func (d description) getenv(name string) string {
	for _, entry := range d.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (w *world) describe(server string) (d description) {
	w.t.Helper()
	w.mcp("call", server, "describe").OK().Decode(&d)
	return d
}

func TestEachConnectionHasAHomeUntilItIsRemoved(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world) {
		w.add("p", "--sandbox").OK()
		users := w.describe("p")
		home := users.getenv("HOME")
		primetest.WantEqual(t, "where it runs, as the caller's directory is closed", users.Dir, home)
		w.want("p", reached, one("write", "$HOME/kept"))
		w.mcp("set", "p", "--", w.probe, "changed").OK()
		w.want("p", reached, one("read", home+"/kept"))

		w.add("p", "--sandbox", "--scope", "project").OK()
		projects := w.describe("p").getenv("HOME")
		w.want("p", refused, one("read", home+"/kept"))

		primetest.Check(t, os.Chmod(filepath.Dir(w.WriteFile(home+"/read-only/file", "")), 0o500))
		for _, dir := range []string{projects, home} {
			w.mcp("remove", "p").OK()
			if _, err := os.Stat(filepath.Dir(dir)); !os.IsNotExist(err) {
				t.Errorf("%s is still there: %v", dir, err)
			}
		}
	})
}

func TestTheEnvironmentPointsNowhereOutside(t *testing.T) {
	w := newWorld(t)
	gone := []string{"SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "XDG_CACHE_HOME", "UV_CACHE_DIR", "npm_config_cache", "GIT_CONFIG_GLOBAL"}
	for _, name := range gone {
		w.Env[name] = filepath.Join(w.Home, name)
	}
	w.Env["SSL_CERT_FILE"] = w.WriteFile(filepath.Join(w.Home, "ca.pem"), "")
	w.WriteFile(filepath.Join(w.Home, ".npmrc"), "@corp:registry = https://me:hunter2@npm.example/\n//npm.example/:_authToken=hunter2\n")
	w.WriteFile(filepath.Join(w.Home, ".config/uv/uv.toml"), "[[index]]\nurl = 'https://me:hunter2@pypi.example/simple'\ndefault = true\n")
	w.add("p", "--no-network", "--env", "SSH_AUTH_SOCK", "--env-value", "DATA=/srv/data").OK()

	d := w.describe("p")
	for _, name := range gone {
		primetest.WantEqual(t, name, d.getenv(name), "")
	}
	all := strings.Join(d.Env, "\n")
	primetest.WantContains(t, all, "DATA=/srv/data", "UV_OFFLINE=1", "@corp:registry=https://npm.example/", "UV_INDEX_URL=https://pypi.example/simple")
	primetest.WantNone(t, all, "hunter2")
	w.want("p", reached, one("read", d.getenv("SSL_CERT_FILE")))
}

func TestAFailureSaysWhatWasAllowedAndHowToAllowMore(t *testing.T) {
	w := newWorld(t)
	config := w.WriteFile(filepath.Join(w.Home, "config", "file"), "")
	script := w.WriteScript(filepath.Join(w.Home, "start"), "cat "+config+" && exec "+w.probe)
	w.mcp("add", "p", "--no-network", "--allow-read", w.probe, "--allow-write", w.Dir, "--", script).OK()
	hint := []string{"write a private home, " + w.Dir, "not use the network", "prime mcp set p --allow-read DIR", "--no-network=false"}
	w.mcp("call", "p", "describe").WantExit(primetest.ExitUnreachable).WantStderr("Permission denied").WantStderr(hint...)
	primetest.WantContains(t, strings.Join(strings.Fields(w.mcp("doctor", "p").Stdout), " "), hint...)

	w.mcp("set", "p", "--allow-read", config).OK()
	w.mcp("doctor", "p").OK().WantStdout("sandbox", "~/config/file")
	w.mcp("call", "p", "must", "action=list", "target="+w.Home).WantExit(primetest.ExitToolError).WantStderr(hint...)
}

func TestTheCatalogOffersASandboxThatFits(t *testing.T) {
	w := newWorld(t)
	for service, field := range map[string]string{"filesystem": "directory", "git": "repository"} {
		add := []string{"add", service, "--service", service, "--set", field + "=" + w.Dir, "--yes", "--force"}
		w.mcp(add...).OK().WantStderr("prime mcp set " + service + " --allow-write " + w.Dir)
		w.mcp(append(add, "--sandbox")...).OK().WantNowhere("with your rights")
		primetest.WantEqual(t, "the grant", gjson.Get(w.ReadFile(w.SettingsPath()), "mcpServers."+service+".sandbox.write.0").Str, w.Dir)
	}
}

func TestImportKeepsASandbox(t *testing.T) {
	w := newWorld(t)
	out := filepath.Dir(w.WriteFile("out/file", ""))
	w.WriteFile(".vscode/mcp.json", `{
		"servers": {"p": {"command": "`+w.probe+`", "sandboxEnabled": true}},
		"sandbox": {"filesystem": {"allowWrite": ["${workspaceFolder}/out"], "denyRead": ["${userHome}/.ssh"]}}}`)
	w.mcp("import", ".vscode/mcp.json", "--yes").OK()
	w.want("p", reached, one("move", out))
	w.want("p", refused, one("list", w.Home))
	w.want("p", refused, probe.Network(t))
}

func TestAServerCannotSlowAnotherProcess(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world) {
		other := probe.Outside(t, w.Home, w.user)["a signal"].Target
		pid, _ := strconv.Atoi(other)
		before, err := unix.SchedGetAttr(pid, 0)
		primetest.Check(t, err)
		w.add("p", "--sandbox").OK()
		w.want("p", func(string) bool { return true }, one("slow", other))
		after, err := unix.SchedGetAttr(pid, 0)
		primetest.Check(t, err)
		primetest.WantEqual(t, "its scheduling", *after, *before)
	})
}

func TestAChildThatDetachesEndsWithItsOwnServer(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world) {
		sleeping := func(seconds string) bool {
			return slices.ContainsFunc(w.Processes(), func(p primetest.Running) bool { return strings.HasPrefix(p.Command, "sleep "+seconds) })
		}
		w.add("kept", "--sandbox", "--keep-alive").OK()
		w.add("brief", "--sandbox").OK()
		defer func() { w.mcp("session", "stop") }()
		w.want("kept", reached, one("detach", "201"))
		w.want("brief", reached, one("detach", "202"))
		primetest.Eventually(t, "the brief server's children to end", func() bool { return !sleeping("202") })
		primetest.WantEqual(t, "the other's live on", sleeping("201"), true)

		pid := gjson.Get(w.mcp("session", "status", "--json").OK().Stdout, "pid").Int()
		if pid <= 1 {
			t.Fatal("there is no session")
		}
		primetest.Check(t, unix.Kill(int(pid), unix.SIGKILL))
		primetest.Eventually(t, "the kept server's children to end", func() bool { return !sleeping("201") })
	})
}
