package bridge

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
)

// A callerChange holds the parts of a [host.Caller] that a client sets.
type callerChange struct {
	// Client and Profile are fixed once they are set.
	Client      string              `json:"client,omitempty"`
	Profile     string              `json:"profile,omitempty"`
	Dir         *osString           `json:"dir,omitempty"`
	Env         map[string]osString `json:"env,omitzero"`
	Elicitation *bool               `json:"elicitation,omitempty"`
	Instance    string              `json:"instance,omitempty"`
	Declares    string              `json:"declares,omitempty"`
	// Events are the kinds that the client wants to be sent.
	Events []host.EventKind `json:"events,omitzero"`
}

func changeTo(caller host.Caller) *callerChange {
	change := &callerChange{Client: caller.Client, Profile: caller.Profile, Elicitation: &caller.Elicitation}
	change.Instance, change.Declares = caller.Instance, caller.Declares
	if caller.Dir != "" {
		change.Dir = new(osString(caller.Dir))
	}
	if caller.Observe != nil {
		change.Events = []host.EventKind{host.EventStderr, host.EventLog}
		if caller.Trace {
			change.Events = append(change.Events, host.EventSent, host.EventReceived)
		}
	}
	if caller.Env != nil {
		change.Env = make(map[string]osString, len(caller.Env))
	}
	for _, entry := range caller.Env {
		if name, value, ok := strings.Cut(entry, "="); ok {
			change.Env[name] = osString(value)
		}
	}
	return change
}

// apply returns caller as changed. The events that it wants go to relay.
func (change *callerChange) apply(caller host.Caller, relay func(host.Event)) (host.Caller, error) {
	caller.Client, caller.Profile = cmp.Or(caller.Client, change.Client), cmp.Or(caller.Profile, change.Profile)
	if change.Profile != "" && change.Profile != caller.Profile {
		return caller, refusef(codeBadParams, "the profile is %q, and cannot be changed", caller.Profile)
	}
	caller.Instance = cmp.Or(change.Instance, caller.Instance)
	if change.Dir != nil {
		caller.Dir = string(*change.Dir)
		if !filepath.IsAbs(caller.Dir) {
			return caller, refusef(codeBadParams, "dir must be an absolute path")
		}
	}
	if change.Env != nil {
		caller.Env = make([]string, 0, len(change.Env))
	}
	for name, value := range change.Env {
		if strings.Contains(name, "=") {
			return caller, refusef(codeBadParams, `a name in env must not contain "="`)
		}
		caller.Env = append(caller.Env, name+"="+string(value))
	}
	caller.Declares = cmp.Or(change.Declares, caller.Declares)
	if change.Elicitation != nil {
		caller.Elicitation = *change.Elicitation
	}
	if kinds := change.Events; kinds != nil {
		caller.Trace = slices.Contains(kinds, host.EventSent) || slices.Contains(kinds, host.EventReceived)
		caller.Observe = func(e host.Event) {
			if slices.Contains(kinds, e.Kind) {
				relay(e)
			}
		}
	}
	return caller, nil
}
