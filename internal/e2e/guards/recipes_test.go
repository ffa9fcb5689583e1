package guards

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

// TestTheManualsRecipes runs the commands of docs/guards.md in order, with an agent's call after each recipe.
func TestTheManualsRecipes(t *testing.T) {
	w := newWorld(t)
	page, err := os.ReadFile(filepath.Join(primetest.Root(t), "docs", "guards.md"))
	primetest.Check(t, err)
	recipes := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	primetest.WantEqual(t, "the number of recipes", len(recipes), 4)

	w.WriteFile(filepath.Join(w.Home, "work", "shop", ".git", "HEAD"), "")
	bin := filepath.Dir(w.WriteScript(filepath.Join(w.Home, "bin", "prime"), "exec "+primetest.Binary(t)+` "$@"`))
	primetest.Check(t, os.Symlink(primetest.ServerBinary(t), filepath.Join(bin, "db-server")))
	w.Env["PATH"] = bin + ":" + w.Env["PATH"]
	for _, id := range []string{"tracker", "bank"} {
		w.AddStdio(id, testserver.Script{})
	}
	follow := func(recipe int) primetest.Result {
		return w.StartCommand(w.Program("sh", "-ec", recipes[recipe][1])).Wait().OK()
	}

	primetest.WantNone(t, follow(0).WantStdout("db", "tracker").Stdout, "bank")
	w.MCP("call", "bank", "echo").OK()
	w.Dir = filepath.Join(w.Home, "work", "shop")
	w.MCP("call", "bank", "echo").WantExit(3)

	follow(1)
	approve(w, w.MCP("call", "db", "write", "tag=one").WantExit(5).Stderr)
	w.MCP("call", "db", "write", "tag=one").OK()

	follow(2).WantStdout("refused", "db write(tag)", "profile work, approved").WantNowhere("bank")

	if runtime.GOOS == "linux" {
		follow(3)
		w.MCP("set", "db", "--read-only-tools", "report").OK()
		primetest.WantContains(t, w.Report("db").Env["HOME"], "sandboxes")
	}
}
