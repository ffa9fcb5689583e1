package soak

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/prime-mcp/prime/internal/testkit/primetest"
	"github.com/prime-mcp/prime/internal/testkit/testidp"
	"github.com/prime-mcp/prime/internal/testkit/testserver"
)

func TestKillBeforeTheSaveIsReportedAsReconnect(t *testing.T) {
	w := primetest.New(t)
	provider := testidp.Start(t, testserver.New(testserver.Script{}), testidp.Config{Clients: map[string]testidp.Client{"soak": {Method: "none"}}})
	w.SetServer("tracker", primetest.Fields{"url": provider.Endpoint, "oauth": true})
	w.WriteFile(filepath.Join(w.AgentDir, "auth.json"), `{"mcp:tracker":`+provider.Grant("soak")+`}`)
	provider.ExpireAccess()

	rotated := make(chan struct{})
	provider.Intercept(testidp.TokenPath, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		close(rotated)
		<-r.Context().Done()
	})
	call := w.Start("mcp", "call", "tracker", "echo")
	<-rotated
	call.Signal(syscall.SIGKILL)
	call.Wait()
	provider.Intercept(testidp.TokenPath, nil)

	w.Run("mcp", "call", "tracker", "echo").WantExit(4).WantStderr("prime mcp login tracker")
	w.Run("mcp", "get", "tracker", "--json").OK().WantStdout(`"error"`)
}
