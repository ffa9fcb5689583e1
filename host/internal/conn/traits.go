package conn

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prime-mcp/prime/host/internal/fingerprint"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/sdk"
)

const (
	dirTrait       = "the working directory"
	questionsTrait = "whether it can answer questions"
)

// traits are what a connection takes from its caller, each under the name by
// which the user knows it. Callers whose traits differ need separate copies.
type traits map[string]string

func traitsOf(t *resolve.Target, elicitation bool) traits {
	all := traits{questionsTrait: strconv.FormatBool(elicitation)}
	if t.View.Declares != "" {
		all["what its client declares"] = t.View.Declares
	}
	// Built-in plugins that only speak HTTP read nothing but the network's settings.
	networkOnly := t.Plan.URL() != "" && t.AllBuiltin()
	for _, entry := range sdk.Ambient(t.View.Environ()) {
		name, value, _ := strings.Cut(entry, "=")
		if !describesTerminal(name) && (!networkOnly || describesNetwork(name)) {
			all["$"+name] = value
		}
	}
	for name, variable := range t.Variables {
		all["$"+name] = variable.Identity()
	}
	if t.Grants != nil {
		all["what its sandbox grants"] = string(resolve.Marshal(t.Grants))
	}
	if dir := t.OwnDir(); dir != "" {
		all[dirTrait] = dir
	}
	if slices.Contains(t.Roots, resolve.Here) {
		all[`what "." means in its roots`] = t.View.Place()
	}
	return all
}

// describesTerminal reports whether a variable tells only how the caller is
// logged in. A server that is shared keeps its first caller's.
func describesTerminal(name string) bool {
	switch name {
	case "TERM", "COLORTERM", "LANG", "LANGUAGE", "SHELL", "USER", "LOGNAME",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS",
		"XDG_CURRENT_DESKTOP", "XDG_SEAT", "XDG_VTNR":
		return true
	}
	return strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_SESSION_")
}

func describesNetwork(name string) bool {
	return strings.HasSuffix(strings.ToUpper(name), "_PROXY") || strings.HasPrefix(name, "SSL_CERT_") || strings.Contains(name, "_CA_")
}

func (t traits) fingerprint() string {
	parts := make([]string, 0, 2*len(t))
	for _, name := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, name, t[name])
	}
	return fingerprint.Of(parts...)
}

func (t traits) without(name string) traits {
	rest := maps.Clone(t)
	delete(rest, name)
	return rest
}

// differences names the traits in which t and other differ.
func (t traits) differences(other traits) []string {
	both := maps.Clone(t)
	maps.Copy(both, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool {
		ours, weHave := t[name]
		theirs, theyHave := other[name]
		return ours == theirs && weHave == theyHave
	})
}
