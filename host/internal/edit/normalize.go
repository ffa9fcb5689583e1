package edit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/system"
	"github.com/prime-mcp/prime/internal/base/tilde"
	"github.com/prime-mcp/prime/sdk"
)

// normalize returns a new entry in the form that is saved, and notes for the user.
func (e Editor) normalize(entry resolve.Entry) (resolve.Entry, []string, error) {
	if !entry.IsServer() {
		return entry, nil, errors.New("a server needs a URL, a command, a service or a transport plugin")
	}
	notes := e.settle(&entry, &resolve.Entry{})
	if err := cmp.Or(checkChange(&entry, &resolve.Entry{}), entry.Validate()); err != nil {
		return entry, nil, err
	}
	// Options may spell out fields that have shorthand, and these are then settled too.
	entry = entry.WithPlan(entry.Plan())
	notes = slices.Compact(append(notes, e.settle(&entry, &resolve.Entry{})...))
	return entry, notes, checkChange(&entry, &resolve.Entry{})
}

// settle completes the fields in which entry differs from before, so that the
// entry means the same wherever it is used from.
func (e Editor) settle(entry, before *resolve.Entry) (notes []string) {
	if oauthFields(entry) != oauthFields(before) && oauthFields(entry) != oauthFields(&resolve.Entry{}) {
		entry.OAuth = true
	}
	if entry.URL != before.URL {
		entry.URL = normalizeURL(entry.URL)
	}
	entry.Roots = e.wholePaths(entry.Roots)
	if sandbox := entry.Sandbox; sandbox != nil {
		sandbox.Read, sandbox.Write = e.wholePaths(sandbox.Read), e.wholePaths(sandbox.Write)
	}
	if entry.TLS != nil && *entry.TLS == (resolve.TLS{}) {
		entry.TLS = nil
	}
	if tls := entry.TLS; tls != nil {
		for _, path := range []*string{&tls.ClientCert, &tls.ClientKey, &tls.CA} {
			if *path != "" {
				*path = e.Abs(*path)
			}
		}
	}

	dir := e.WorkingDir()
	newCommand := entry.Command != before.Command || !slices.Equal(entry.Args, before.Args)
	switch {
	case e.KeepRelative:
	case entry.Cwd != "":
		if entry.Cwd != before.Cwd {
			entry.Cwd = e.Abs(entry.Cwd)
		}
	case entry.Command == "":
	case newCommand && namesRelativeFile(dir, entry.Command, entry.Args):
		entry.Cwd = dir
		notes = append(notes, fmt.Sprintf("The command line names a relative path, so the server will run in %s.", dir))
	case entry.KeepAlive && !before.KeepAlive:
		notes = append(notes, "Commands will share one copy of the server in each project, and one outside any.")
	}
	return notes
}

// wholePaths makes paths absolute, in place, but for ".".
func (e Editor) wholePaths(paths []string) []string {
	for i, path := range paths {
		if path != resolve.Here {
			paths[i] = e.Abs(path)
		}
	}
	return paths
}

func oauthFields(e *resolve.Entry) [4]string {
	return [4]string{e.OAuthClientID, e.OAuthClientSecretEnvVar, e.OAuthClientMetadataURL, strings.Join(e.OAuthScopes, " ")}
}

// checkChange refuses what prime tolerates in a hand-written entry but never writes itself.
func checkChange(entry, before *resolve.Entry) error {
	if entry.OAuth && entry.BearerTokenEnvVar != "" && (!before.OAuth || before.BearerTokenEnvVar == "") {
		return errors.New("a server uses OAuth or a bearer token, not both")
	}
	known := sdk.ProtocolRevisions()
	if entry.ProtocolVersion != "" && entry.ProtocolVersion != before.ProtocolVersion && !slices.Contains(known, entry.ProtocolVersion) {
		return fmt.Errorf("the protocol version must be one of %s", strings.Join(known, ", "))
	}
	headers, had := entry.LiteralHeaders(), before.LiteralHeaders()
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if old, ok := had[name]; secret.IsName(name) && (!ok || old != headers[name]) {
			flag := "--header-env " + name + "=VARIABLE"
			if scheme, _, _ := strings.Cut(headers[name], " "); strings.EqualFold(name, "Authorization") && strings.EqualFold(scheme, "Bearer") {
				flag = `--bearer-token-env-var VARIABLE, which adds the word "Bearer"`
			}
			return failure.New(failure.Usage, "the header %s looks like a credential, which does not belong in the settings", name).
				WithRemedy(failure.StoreSecret, `Put it in a variable or run "%s", and use %s.`, program.Command("secret", "set", "VARIABLE"), flag)
		}
	}
	return nil
}

func secretNotes(entry *resolve.Entry) (notes []string) {
	const note = "The entry holds what looks like a secret, and whoever reads the settings can see it. A variable would be safer, and "
	if len(secret.InURL(entry.URL))+len(secret.InArgs(append([]string{entry.Command}, entry.Args...))) > 0 {
		notes = append(notes, note+"add --store-secrets makes one.")
	}
	if len(secret.InArgs(slices.Collect(maps.Values(entry.Headers)))) > 0 {
		notes = append(notes, note+"--header-env takes a header from one.")
	}
	return notes
}

// normalizeURL writes an HTTP URL as Prime Agent would, since grants are bound
// to the exact string.
func normalizeURL(raw string) string {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Host == "" || placeholder.Unexpanded(raw).Name != "" {
		return raw
	}
	switch u.Scheme {
	case "http":
		u.Host = strings.TrimSuffix(u.Host, ":80")
	case "https":
		u.Host = strings.TrimSuffix(u.Host, ":443")
	default:
		return raw
	}
	u.Host = strings.ToLower(u.Host)
	if u.Path == "" {
		u.Path = "/"
	}
	return u.String()
}

func namesRelativeFile(dir, command string, args []string) bool {
	isRelative := func(path string) bool {
		expanded, _ := tilde.Expand(path)
		return path != "" && !filepath.IsAbs(expanded)
	}
	if system.IsPath(command) && isRelative(command) {
		return true
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		if _, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(arg, "-") {
			arg = value
		}
		if !isRelative(arg) {
			return false
		}
		_, err := os.Stat(filepath.Join(dir, arg))
		return err == nil || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../")
	})
}
