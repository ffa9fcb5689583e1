// Package primeagent knows where Prime Agent's own MCP client differs from ours,
// and answers its kernel.
package primeagent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/params"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/system"
)

// Differences says, a sentence each, what a saved entry means to Prime Agent that it
// does not mean to prime. It says nothing where Prime Agent would never read the entry.
func Differences(v *resolve.View, id string, e *resolve.Entry) (notes []string) {
	if !InUse(v) {
		return nil
	}
	var unreadable []string
	add := func(used bool, field string) {
		if used {
			unreadable = append(unreadable, field)
		}
	}
	add(e.Type != "" && e.Type != "http" && e.Type != resolve.StdioPlugin, "type "+e.Type)
	add(e.Auth != "", "auth")
	add(e.Options != nil, "options")
	add(e.AuthOptions != nil, "authOptions")
	add(len(e.HeadersFromEnv) > 0, "headersFromEnv")
	add(e.Expands(), "expand")
	add(e.ProtocolVersion != "", "protocolVersion")
	add(slices.ContainsFunc(slices.Collect(maps.Values(e.Env)), func(v resolve.EnvValue) bool { return !v.Required() }), "plain, default or optional values in env")
	if len(unreadable) > 0 {
		notes = append(notes, fmt.Sprintf("Prime Agent itself cannot read this entry, as it uses %s.", strings.Join(unreadable, ", ")))
	}

	switch guards := failure.List(Unenforced(*e)); {
	case guards != "" && e.Type != Written(id, *e).Type:
		notes = append(notes, fmt.Sprintf(`Prime Agent itself ignores %s, and can still use the server. To stop that, take "type" out of the entry.`, guards))
	case !UsesOwnClient(v):
	case guards != "":
		notes = append(notes, fmt.Sprintf(`Prime Agent itself cannot uphold %s, so it is kept from this connection. After "python -m prime_bridge install", its kernel can use it.`, guards))
	case resolve.Reserved(id) && e.IsServer():
		notes = append(notes, fmt.Sprintf(`Prime Agent 0.8.0 turns off its own %s skill while %[1]s has an entry. After "python -m prime_bridge install", its kernel can still use the service.`, id))
	}
	if len(e.Roots) > 0 {
		notes = append(notes, "Prime Agent itself ignores roots, and offers the server none.")
	}
	if e.TLS != nil {
		notes = append(notes, "Prime Agent itself ignores tls, and connects without those settings.")
	}
	return notes
}

// Obstacles says, a sentence each, what else stops Prime Agent from using a connection that works in prime.
func Obstacles(t *resolve.Target) (notes []string) {
	if t.Entry.IsServer() && t.Entry.Type == "" && len(Unenforced(t.Entry)) == 0 {
		notes = append(notes, "Prime Agent itself needs the entry to have a type.")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Variables)) {
		if t.Variables[name].Stored != nil {
			notes = append(notes, fmt.Sprintf("Prime Agent itself does not read the secret store, and needs %s in its environment.", name))
		}
	}
	switch grant := t.Grant(); {
	case grant.Type() == "mcp_dpop":
		notes = append(notes, "Prime Agent itself cannot use this login, whose token is bound to a key (DPoP).")
	case grant.Type() == "mcp_oauth":
		notes = append(notes, "Prime Agent itself does not refresh this login, as it cannot read the provider's replies. Any prime command that connects will refresh it.")
	case gjson.GetBytes(grant, "audienceMode").Str == "origin":
		notes = append(notes, "Prime Agent 0.8.0 cannot refresh this login, because the server's metadata names only its origin. Any prime command that connects will refresh it.")
	}
	return notes
}

// InUse reports whether Prime Agent seems to be installed, and would read v's
// settings. It never reads a project's.
func InUse(v *resolve.View) bool {
	if v.Owner != "" {
		return false
	}
	_, err := os.Stat(filepath.Join(v.Store.Dir, "kernel-venv"))
	hasKernel := err == nil || v.Getenv("PRIME_AGENT_KERNEL_PYTHON") != "" || v.Getenv("PRIME_AGENT_KERNEL_VENV") != ""
	if hasKernel || system.FindProgram("prime-agent", v.Environ()) != "" {
		return true
	}
	doc, err := v.Settings()
	return err == nil && slices.ContainsFunc(doc.Keys(), func(key string) bool {
		return key != resolve.ServersKey && key != resolve.CatalogSourcesKey
	})
}

// UsesOwnClient reports whether Prime Agent is installed, and has not been given our module and skill.
func UsesOwnClient(v *resolve.View) bool {
	_, err := os.Stat(filepath.Join(v.Store.Dir, "skills", "prime-mcp", "SKILL.md"))
	return err != nil && InUse(v)
}

// CanReadSettings reports whether settings.json is missing, blank or strict JSON.
func CanReadSettings(v *resolve.View) bool {
	data, _ := os.ReadFile(v.Store.Settings.Path)
	return len(bytes.TrimSpace(data)) == 0 || json.Valid(data)
}

// KernelConfig answers mcp.config. It is an empty object if there is no such
// connection, it is a service that nobody has connected, or it has a guard that the kernel would ignore.
func KernelConfig(v *resolve.View, id string) (json.RawMessage, error) {
	t, err := v.Resolve(id)
	if errors.Is(err, resolve.ErrUnknown) {
		return json.RawMessage("{}"), nil
	}
	if err != nil {
		return nil, err
	}
	if !isDeclared(t) {
		return json.RawMessage("{}"), nil
	}
	config := t.Entry.WithPlan(t.Plan)
	profile, err := v.ActiveProfile()
	if err != nil {
		return nil, err
	}
	narrowing := profile.EntryFor(id)
	config.ReadOnly, config.AskWrites = config.ReadOnly || narrowing.ReadOnly, config.AskWrites || narrowing.AskWrites
	config.DisabledTools = slices.Concat(config.DisabledTools, narrowing.DisabledTools)
	if guards := Unenforced(config); len(guards) > 0 {
		v.Warn(fmt.Sprintf("%s: Prime Agent's own mcp module cannot uphold %s, so it is not given this connection", id, failure.List(guards)))
		return json.RawMessage("{}"), nil
	}
	usesPastedToken := config.Auth == resolve.BearerPlugin
	if usesPastedToken {
		config.Auth = ""
	}
	if t.IsUsersOwn() && config.RedactEndpoint() {
		v.Warn(id + ": its URL or command line holds what looks like a secret, which Prime Agent's own mcp module is not given")
	}
	withheld := withholdCredentials(&config)
	if ignored := append(withheld, slices.Sorted(maps.Keys(config.HeadersFromEnv))...); len(ignored) > 0 {
		v.Warn(fmt.Sprintf("%s: Prime Agent's own mcp module will not send the header %s, so its calls may be refused", id, failure.List(ignored)))
	}
	answer, err := params.ParseObject(resolve.Marshal(config))
	if usesPastedToken {
		answer.Set("credentialSource", plainjson.Quote("static-token"))
	}
	return answer.JSON(), err
}

// isDeclared reports whether the kernel should be given t's entry. The kernel
// itself reports a server that is disabled, or lacks a variable or a login.
func isDeclared(t *resolve.Target) bool {
	obstacle := t.Obstacle()
	switch {
	case obstacle == nil:
		return true
	case obstacle.Code == failure.Disabled:
		holdsValue := slices.ContainsFunc(slices.Collect(maps.Keys(t.Variables)), secret.LooksLikeValue)
		return t.Transport != nil && !holdsValue && (!t.FromCatalog || t.Grant() != nil)
	case obstacle.Step == failure.StepSignIn:
		return !t.FromCatalog
	}
	return obstacle.RemedyKind() == failure.SetVariables || obstacle.Step == failure.StepVariables
}

// withholdCredentials takes the credentials that are written out from the
// headers of e, whose maps must be its own. It returns their names.
func withholdCredentials(e *resolve.Entry) (names []string) {
	literal := e.LiteralHeaders()
	for _, name := range slices.Sorted(maps.Keys(literal)) {
		if secret.IsName(name) || len(secret.InArgs([]string{literal[name]})) > 0 {
			names = append(names, name)
			delete(e.Headers, name)
		}
	}
	var options map[string]map[string]string
	if e.Auth == resolve.HeadersPlugin && json.Unmarshal(e.AuthOptions, &options) == nil {
		maps.DeleteFunc(options["values"], func(name, _ string) bool { return slices.Contains(names, name) })
		e.AuthOptions = resolve.Marshal(options)
	}
	e.RedactOptions()
	e.RedactEnv()
	return names
}
