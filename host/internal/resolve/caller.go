package resolve

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Caller is the program on whose behalf a host works. The zero value is this
// process, as it is at the time of each call.
type Caller struct {
	// Client is the program's name, as it gives it. It is shown and logged, and gives no rights.
	Client string `json:"client,omitempty"`
	// Dir is the caller's working directory.
	Dir string `json:"dir,omitempty"`
	// Env is where referenced and ambient variables are read, as NAME=value.
	Env []string `json:"env,omitempty"`
	// Profile names the profile that narrows what the caller sees.
	Profile string `json:"profile,omitempty"`
	// Elicitation tells servers that they may ask the user questions.
	Elicitation bool `json:"elicitation,omitempty"`

	// Warn, if not nil, is told of faults that stop nothing, in place of the host's own Warn.
	Warn func(message string) `json:"-"`
	// Observe, if not nil, receives what a connection sees while this caller is
	// using it. It may be called concurrently, and must not block.
	Observe func(Event) `json:"-"`
	// Trace adds every message, and every log notice, to those events.
	Trace bool `json:"trace,omitempty"`
}

// WorkingDir returns the caller's directory, or "" if that has been deleted.
func (c Caller) WorkingDir() string {
	if c.Dir != "" {
		return c.Dir
	}
	dir, _ := os.Getwd()
	return dir
}

// Abs returns path as seen from the caller's directory. One that begins with ~/ is left so.
func (c Caller) Abs(path string) string {
	if filepath.IsAbs(expandHome(path)) {
		return path
	}
	return filepath.Join(c.WorkingDir(), path)
}

// Environ returns the caller's environment.
func (c Caller) Environ() []string {
	if c.Env != nil {
		return c.Env
	}
	return os.Environ()
}

// Getenv returns one variable of the caller's environment.
func (c Caller) Getenv(name string) string {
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

// Project returns the nearest directory, at or above the caller's, that is a
// repository. It is empty if there is none. The home directory is never one.
func (v *View) Project() string {
	home, _ := os.UserHomeDir()
	for dir := range Upwards(RealPath(v.WorkingDir())) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && dir != RealPath(home) {
			return dir
		}
	}
	return ""
}

// RealPath resolves the links in path, so that a directory has one name. A path
// that is gone stays as it is.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	return path
}

// Upwards yields an absolute dir and then each directory above it.
func Upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for filepath.IsAbs(dir) && yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

// An Event is something that a connection saw. Its text is free of secrets and control codes.
type Event struct {
	Connection string    `json:"connectionId"`
	Kind       EventKind `json:"kind"`
	// Level is that of a log notice.
	Level string `json:"level,omitempty"`
	Text  string `json:"text"`
	// Starting is set while the connection is still opening.
	Starting bool `json:"starting,omitempty"`
}

// An EventKind is the sort of an [Event].
type EventKind string

// The kinds of event.
const (
	// EventSent and EventReceived are JSON-RPC messages, for a caller that traces.
	EventSent     EventKind = "sent"
	EventReceived EventKind = "received"
	// EventStderr is a line that a local server wrote there.
	EventStderr EventKind = "stderr"
	// EventLog is a log notice: a warning or worse, or any for a caller that traces.
	EventLog EventKind = "log"
)
