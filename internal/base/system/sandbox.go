package system

import "path/filepath"

// A Sandbox is all that a program may reach. Its paths are absolute, and those
// that do not exist are passed over.
type Sandbox struct {
	// Read includes running programs, and Write includes Read.
	Read, Write []string
	Network     bool
}

// SandboxArg is the first argument of a command that is to call [Sandbox.Exec].
const SandboxArg = "__sandbox"

// Contains reports whether path is dir or lies under it. It follows no link.
func Contains(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}
