package resolve

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/prime-mcp/prime/internal/base/system"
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
	// Profile names the profile that narrows what the caller sees. If it is empty,
	// $PRIME_MCP_PROFILE does, and failing that the caller's directory decides.
	Profile string `json:"profile,omitempty"`
	// Elicitation tells servers that they may ask the user questions.
	Elicitation bool `json:"elicitation,omitempty"`
	// Declares is what an MCP client behind this caller declares to servers, as the
	// params of initialize. Callers that declare different things use separate copies.
	Declares string `json:"declares,omitempty"`

	// Warn, if not nil, is told of faults that stop nothing, in place of the host's own Warn.
	Warn func(message string) `json:"-"`
	// Observe, if not nil, receives what a connection sees while this caller is
	// using it. It may be called concurrently, and must not block.
	Observe func(Event) `json:"-"`
	// Trace adds every message, and every log notice, to those events.
	Trace bool `json:"trace,omitempty"`

	// Instance, if not empty, is the same for all the calls of one running program.
	// If a server asks a question while only they are under way, that program is asked.
	Instance string `json:"instance,omitempty"`
	// Sharing is set by the front ends that use sessions.
	Sharing Sharing `json:"-"`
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
	if path != "" && os.IsPathSeparator(path[0]) { // On Windows, \work is on the caller's drive.
		return filepath.Join(filepath.VolumeName(c.WorkingDir()), path)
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
	return system.Getenv(c.Env, name)
}

// An Identity says who a caller is. Project and Profile are empty if it has none.
type Identity struct {
	Client  string `json:"client"`
	Dir     string `json:"dir"`
	Project string `json:"project,omitempty"`
	Profile string `json:"profile,omitempty"`
}

// Identity says who the view is for.
func (v *View) Identity() Identity {
	return Identity{v.Client, v.WorkingDir(), v.Project(), v.ProfileName()}
}

// ProfileName is that of the profile that the caller chose, or else of its directory's.
func (v *View) ProfileName() string {
	if profile, err := v.ActiveProfile(); err == nil {
		return profile.Name
	}
	return cmp.Or(v.Profile, v.Getenv(ProfileVariable))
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
