package cli_test

import (
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
)

func TestDoctorShortensOnlyAPathThatBeginsWithHome(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	w.SetServer("within", primetest.Fields{"command": w.Home + "/absent"})
	w.SetServer("elsewhere", primetest.Fields{"command": "/backup" + w.Home + "/absent"})
	w.Run("mcp", "doctor").WantExit(1).WantStdout(`"~/absent"`, `"/backup`+w.Home+`/absent"`)
}

func TestCatalogSourceUnderAnUnknownHomeIsSkipped(t *testing.T) {
	t.Parallel()
	w := primetest.New(t)
	delete(w.Env, "HOME")
	w.WriteFile(w.SettingsPath(), `{"mcpCatalogSources": ["~/services.json"]}`)
	w.Run("mcp", "catalog", "linear").WantExit(0).WantStdout("linear").WantStderr("~/services.json", "$HOME is not defined")
}
