package host

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// A Caller is the program on whose behalf a host works. The zero value is this
// process, as it is at the time of each call.
type Caller struct {
	// Dir is where a local server with no cwd of its own runs.
	Dir string `json:"dir,omitempty"`
	// Env is where referenced and ambient variables are read, as NAME=value.
	Env []string `json:"env,omitempty"`
	// Elicitation tells servers that they may ask the user questions, which
	// [CallOptions.Elicit] answers.
	Elicitation bool `json:"elicitation,omitempty"`
	// Warn, if not nil, takes the place of [Options.Warn] for this caller.
	Warn func(message string) `json:"-"`
}

// For returns a host that works for caller, and shares everything else with h.
// Closing either closes both.
func (h *Host) For(caller Caller) *Host {
	if caller.Warn != nil {
		return &Host{core: h.core, caller: caller, onWarn: caller.Warn, warned: &sync.Map{}}
	}
	return &Host{core: h.core, caller: caller, onWarn: h.onWarn, warned: h.warned}
}

func (c Caller) dir() string {
	if c.Dir != "" {
		return c.Dir
	}
	dir, _ := os.Getwd() // If it is gone, children inherit what is left of it.
	return dir
}

func (c Caller) environ() []string {
	if c.Env != nil {
		return c.Env
	}
	return os.Environ()
}

func (c Caller) getenv(name string) string {
	if c.Env == nil {
		return os.Getenv(name)
	}
	for _, entry := range slices.Backward(c.Env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}
