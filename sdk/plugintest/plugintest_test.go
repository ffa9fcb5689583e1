package plugintest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/prime-mcp/prime/sdk"
	"github.com/prime-mcp/prime/sdk/plugintest"
)

// careless panics on options that are not an object.
type careless struct{}

func (careless) Info() sdk.Info { return sdk.Info{Name: "careless", Version: "1.0.0"} }

func (careless) Resolve(_ context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	if err := req.Options.Decode(&struct{}{}); err != nil {
		panic(err)
	}
	return &sdk.Credential{}, nil
}

func TestMain(m *testing.M) { plugintest.Main(m, careless{}) }

type recorder struct {
	*testing.T
	errors []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestRunFailsTheTestOfABrokenPlugin(t *testing.T) {
	r := &recorder{T: t}
	plugintest.Run(r, careless{}, nil)
	if len(r.errors) != 1 || !strings.HasPrefix(r.errors[0], "bad options: ") || !strings.Contains(r.errors[0], "panic") {
		t.Errorf("want the panic on bad options alone, got %q", r.errors)
	}
}
