package oauth

import (
	"os"
	"testing"
)

// A proxy of the machine's own would stand between the guard and its test.
func TestMain(m *testing.M) {
	os.Setenv("NO_PROXY", "*")
	os.Exit(m.Run())
}
