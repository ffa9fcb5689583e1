// Package plugintest checks a plugin against the contract, by running it as the
// host would. It is what "prime mcp plugin check" runs.
//
// In a plugin's own tests, the test binary stands in for the plugin's:
//
//	func TestMain(m *testing.M) { plugintest.Main(m, keyfile{}) }
//
//	func TestContract(t *testing.T) { plugintest.Run(t, keyfile{}, nil) }
//
// [Check] takes any executable, and returns a report.
package plugintest

import (
	"context"
	"os"

	"github.com/prime-mcp/prime/sdk"
)

// T is the part of *testing.T that [Run] uses.
type T interface {
	Helper()
	Context() context.Context
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Main runs the tests and exits, unless [Run] started this process to be one of
// plugins. Call it from TestMain, with its *testing.M.
func Main(m interface{ Run() int }, plugins ...sdk.Plugin) {
	sdk.ServeBuiltin(plugins...)
	os.Exit(m.Run())
}

// Run checks p, which must have been passed to [Main], in a process of its own.
// Each check that fails is an error of t. config may be nil.
func Run(t T, p sdk.Plugin, config *Config) {
	t.Helper()
	if len(os.Args) > 1 && os.Args[1] == sdk.BuiltinArg {
		// Going on would start copies of the test binary without end.
		t.Fatalf("plugintest.Run needs a TestMain that calls plugintest.Main")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatalf("cannot find the test binary: %v", err)
	}
	program := Program{Name: p.Info().Name, Path: self, Args: []string{sdk.BuiltinArg, p.Info().Name}}
	for _, result := range Check(t.Context(), program, config).Results {
		if result.Outcome == Failed {
			t.Errorf("%s: %s", result.Check, result.Detail)
		} else {
			t.Logf("%s: %s: %s", result.Check, result.Outcome, result.Detail)
		}
	}
}
