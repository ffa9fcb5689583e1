package host_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func savedEntry(w *primetest.World, id string) gjson.Result {
	return gjson.Get(w.ReadFile(w.SettingsPath()), "mcpServers."+id)
}

func withPrimeAgent(t *testing.T) *primetest.World {
	w := primetest.New(t)
	w.WriteFile(filepath.Join(w.AgentDir, "kernel-venv", "pyvenv.cfg"), "")
	return w
}

func TestAGuardedEntryIsOfNoUseToPrimeAgentsOwnClient(t *testing.T) {
	t.Parallel()
	w := withPrimeAgent(t)
	command := w.Stdio(testserver.Script{}).Command
	wantType := func(want string) {
		t.Helper()
		primetest.WantEqual(t, "the type", savedEntry(w, "db").Get("type").Str, want)
	}
	w.MCP(append([]string{"add", "db", "--disabled-tools", "wri*", "--"}, command...)...).OK().WantStderr("kept from this connection")
	wantType("")
	w.MCP("call", "db", "say", "text=hello").OK().WantStdout("hello")
	w.MCP("call", "db", "write").WantExit(primetest.ExitExcluded)
	w.MCP("export").OK().WantStdout(`"stdio"`)

	w.MCP("set", "db", "--unset", "disabledTools").OK()
	wantType("stdio")
	w.WantStatus("db", "connected")
	w.MCP("set", "db", "--read-only").OK().WantStderr("cannot uphold readOnly")
	wantType("")

	// An entry that was written by hand is mended by any edit.
	w.AddStdio("db", testserver.Script{}, primetest.Fields{"type": "stdio", "readOnly": true})
	w.MCP("enable", "db").OK()
	wantType("")
}

func TestAReservedNameIsWrittenAsPrimeAgentAcceptsIt(t *testing.T) {
	t.Parallel()
	w := withPrimeAgent(t)
	w.MCP("set", "linear", "--disabled-tools", "delete_comment").OK().WantStderr("turns off its own linear skill")
	primetest.WantEqual(t, "the entry", savedEntry(w, "linear").Get("[type,url,oauth]").Raw, `["http","https://mcp.linear.app/mcp",true]`)
	w.MCP("get", "linear", "--json").OK().WantStdout(`"catalog"`).WantNowhere("ignored")

	w.MCP("set", "linear", "--read-only").OK()
	primetest.WantEqual(t, "the fields", savedEntry(w, "linear").Get("@keys").Raw, `["disabledTools","readOnly"]`)
	w.MCP("set", "linear", "--unset", "readOnly").OK()
	w.MCP("set", "linear", "--unset", "disabledTools").OK()
	primetest.WantEqual(t, "an entry", savedEntry(w, "linear").Exists(), false)
}

func TestPrimeAgentIsMentionedOnlyWhereItIsInstalled(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.Env["PATH"] = filepath.Join(w.Home, "bin")
	add := func(flags ...string) primetest.Result {
		return w.MCP(append([]string{"add", "api", "--force", "--url", "https://api.invalid/mcp", "--header-env", "X-Org=ORG"}, flags...)...).OK()
	}
	w.WriteFile(w.SettingsPath(), "// mine\n{}")
	add("--read-only").WantNowhere("Prime Agent")
	w.MCP("doctor").WantNowhere("Prime Agent")

	w.WriteScript(filepath.Join(w.Home, "bin", "prime-agent"), "")
	add().WantStderr("Prime Agent itself cannot read this entry, as it uses headersFromEnv")
}

func TestPrimeAgentsOwnClientIsSpokenOfUntilItHasOurModule(t *testing.T) {
	t.Parallel()
	w := withPrimeAgent(t)
	profile := []string{"profile", "set", "work", "--read-only", "--dir", w.Dir}
	w.MCP(profile...).OK().WantStderr("knows no profiles")
	w.WriteFile(filepath.Join(w.AgentDir, "skills", "prime-mcp", "SKILL.md"), "")
	w.MCP(profile...).OK().WantNowhere("Prime Agent")
	w.MCP("add", "db", "--read-only", "--", "cat").OK().WantNowhere("Prime Agent")
}

func TestTheKernelIsGivenNoConnectionWhoseGuardItWouldIgnore(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fields  primetest.Fields
		profile string
		want    string // its disabledTools, or "" if it is withheld
	}{
		"names":               {primetest.Fields{"disabledTools": []string{"a"}}, `{}`, `["a"]`},
		"a profile's names":   {primetest.Fields{"disabledTools": []string{"a"}}, `{"disabledTools":["db/b","other/*"]}`, `["a","b"]`},
		"readOnly":            {primetest.Fields{"readOnly": true}, `{}`, ""},
		"pinned":              {primetest.Fields{"pinned": true}, `{}`, ""},
		"a read-only profile": {nil, `{"readOnly":true}`, ""},
		"a profile that asks": {nil, `{"askWrites":true}`, ""},
		"a profile's pattern": {nil, `{"disabledTools":["*/wri*"]}`, ""},
		"a hidden connection": {nil, `{"except":["db"]}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := primetest.New(t)
			w.AddStdio("db", testserver.Script{}, c.fields)
			w.WriteFile(filepath.Join(w.AgentDir, "mcp-host", "profiles.json"), `{"version":1,"profiles":{"p":`+c.profile+`}}`)
			w.Env["PRIME_MCP_PROFILE"] = "p"
			config := string(must(newHost(t, w).KernelConfig("db"))(t))
			primetest.WantEqual(t, "withheld", strings.TrimSpace(config) == "{}", c.want == "")
			primetest.WantEqual(t, "disabledTools", gjson.Get(config, "disabledTools").Raw, c.want)
		})
	}
}
