package primeagent

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/resolve"
)

// guardFields restrict a server, and mean nothing to Prime Agent.
var guardFields = []string{"readOnly", "askTools", "askWrites", "pinned", "sandbox"}

// Unenforced names what in an entry Prime Agent's own client would not uphold.
func Unenforced(e resolve.Entry) (guards []string) {
	written := gjson.ParseBytes(resolve.Marshal(e))
	for _, field := range guardFields {
		if written.Get(field).Exists() {
			guards = append(guards, field)
		}
	}
	isPattern := func(name string) bool { return strings.Contains(name, "*") }
	if slices.ContainsFunc(slices.Concat(e.EnabledTools, e.DisabledTools), isPattern) {
		guards = append(guards, "a * in a tool's name")
	}
	values := slices.Concat(written.Get("url").Array(), written.Get("args").Array(), written.Get("env.@values").Array())
	if slices.ContainsFunc(values, func(value gjson.Result) bool { return value.IsObject() && value.Get("expand").Exists() }) {
		guards = append(guards, "expand")
	}
	return guards
}

// Written returns the form in which to save an entry, so that Prime Agent's own
// client either upholds it or cannot use it. Every write of an entry passes here.
//
// That client refuses an entry with no type, which prime infers. Under a reserved
// name, it accepts only an entry that spells the service out.
func Written(id string, e resolve.Entry) resolve.Entry {
	filters := e.EnabledTools != nil || len(e.DisabledTools) > 0
	tunes := e.StartupTimeoutMs != 0 || e.CallTimeoutMs != 0 || e.KeepAlive || e.LogArguments || len(e.ReadOnlyTools) > 0
	switch guarded := len(Unenforced(e)) > 0; {
	case guarded && e.Type == inferredType(e):
		e.Type = ""
	case !guarded && resolve.Reserved(id) && !e.IsServer() && (filters || tunes):
		e.Type, e.URL, e.OAuth = "http", resolve.ReservedURL(id), true
	}
	return e
}

// Meant undoes [Written], for an entry that is about to be changed.
func Meant(id string, e resolve.Entry) resolve.Entry {
	switch {
	case resolve.Reserved(id) && e.URL == resolve.ReservedURL(id):
		e.Type, e.URL, e.OAuth = "", "", false
	case e.Type == "" && len(Unenforced(e)) > 0:
		e.Type = inferredType(e)
	}
	return e
}

func inferredType(e resolve.Entry) string {
	switch {
	case e.URL != "":
		return "http"
	case e.Command != "":
		return resolve.StdioPlugin
	}
	return ""
}
