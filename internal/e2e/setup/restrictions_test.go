package setup

import (
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestARestrictionInAnotherClientsWordsHolds(t *testing.T) {
	t.Parallel()
	for member, c := range map[string]struct {
		value any
		lift  []string
	}{
		"disabled":       {true, []string{"enable", "s"}},
		"Enabled":        {false, []string{"enable", "s"}},
		"excludeTools":   {[]string{"write"}, []string{"set", "s", "--disabled-tools", "other"}},
		"disabled_tools": {[]string{"wri*"}, []string{"set", "s", "--unset", "disabledTools"}},
		"includeTools":   {[]string{"report"}, []string{"set", "s", "--enabled-tools", "write"}},
	} {
		t.Run(member, func(t *testing.T) {
			t.Parallel()
			w := primetest.New(t)
			server := w.AddStdio("s", testserver.Script{}, primetest.Fields{member: c.value})
			w.MCP("set", "s", "-e", "LEVEL=info").OK()
			w.MCP("call", "s", "write").WantExit(primetest.ExitExcluded).WantNowhere("ignoring")
			server.WantCount(testserver.Write, 0)
			w.MCP(c.lift...).OK()
			w.MCP("call", "s", "write").OK()
		})
	}
}

func TestDisableHoldsHoweverEnabledIsSpelled(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("s", testserver.Script{}, primetest.Fields{"Enabled": true, "disabled": false})
	w.MCP("disable", "s").OK()
	w.MCP("call", "s", "write").WantExit(primetest.ExitExcluded)
	w.SetServer("linear", primetest.Fields{"Disabled": true})
	w.WantStatus("linear", "disabled")
}

func TestSetSaysWhichToolsItAllowsAgain(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.AddStdio("s", testserver.Script{}, primetest.Fields{"disabledTools": []string{"first", "kept"}})
	w.MCP("set", "s", "--disabled-tools", "kept,second").OK().WantStderr("allowed again: first.")
}

func TestBytesThatAreNotUTF8AreRefused(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	server := w.Stdio(testserver.Script{})
	w.MCP("call", "--stdio", server.Command[0]+" caf\xe9", "report").WantExit(primetest.ExitUsage).WantStderr("not UTF-8")
	w.MCP("add", "s", "--", server.Command[0], "caf\xe9").WantExit(primetest.ExitUsage).WantStderr("not UTF-8")
	w.MCP("add", "s", "-e", "A=caf\xe9", "--", server.Command[0]).WantExit(primetest.ExitUsage).WantStderr("not UTF-8")
}
