package system

import "errors"

// A Confinement is what the system lets a process do. A process that starts
// programs for another must have the same one, or it would lend or deny it rights.
type Confinement struct {
	// ID is the same for processes that are confined alike.
	ID string
	// Sandboxed is set if it is not that of the system's first process.
	Sandboxed bool
}

// ErrOtherConfinement means that two processes are not confined alike.
var ErrOtherConfinement = errors.New("it and this command are not in the same sandbox")
