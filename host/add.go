package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/sdk"
)

// AddOptions adjusts [Host.AddServer].
type AddOptions struct {
	// Force replaces a server or an account of the same name. The credential
	// stays if the endpoint does.
	Force bool
	// DryRun checks everything and saves nothing.
	DryRun bool
}

// AddServer saves a server, changing no other byte of the settings. It starts
// nothing. The notes are things that the user should be told. opts may be nil.
func (h *Host) AddServer(ctx context.Context, name string, s Server, opts *AddOptions) (notes []string, err error) {
	if opts == nil {
		opts = &AddOptions{}
	}
	notes, err = h.addServer(ctx, name, s, *opts)
	return notes, h.public(err)
}

func (h *Host) addServer(ctx context.Context, name string, s Server, opts AddOptions) ([]string, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	w, notes, err := h.prepare(&s)
	if err != nil {
		return nil, errorf(CodeUsage, "%s: %v", name, err).hint("%s", classify(err).Hint)
	}
	held, err := h.holding(name)
	if err != nil {
		return nil, err
	}
	// A grant is bound to the exact spelling of its endpoint.
	if s.URL != "" && s.URL == normalizeURL(held.endpoint) {
		s.URL, w.endpoint = held.endpoint, held.endpoint
	}
	check := func(doc *jsonfile.Document) error {
		switch {
		case opts.Force:
			return nil
		case doc.Get(serversKey, name) != nil:
			return errorf(CodeUsage, "%s already exists", name).hint("Add --force to replace it, or pick another name.")
		case held.account:
			return errorf(CodeUsage, "%s already holds an account", name).
				hint(`Pick another name, run "%s" first, or add --force.`, command("logout", name))
		}
		return nil
	}
	doc, err := h.settings()
	if err != nil {
		return nil, err
	}
	if opts.DryRun {
		return notes, check(doc)
	}
	err = h.store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
		if err := check(doc); err != nil {
			return err
		}
		return store.Set(doc, s, serversKey, name)
	})
	if err != nil {
		return notes, err
	}
	elsewhere := slices.DeleteFunc(held.furtherAccounts, func(id string) bool {
		record, _ := h.store.Record(id)
		return record != nil && record.Endpoint == w.endpoint
	})
	if held.any && held.endpoint != w.endpoint {
		elsewhere = append(elsewhere, name)
	}
	if len(elsewhere) > 0 && (held.account || len(held.furtherAccounts) > 0) {
		notes = append(notes, fmt.Sprintf("The endpoint has changed, so any login of %s is forgotten.", strings.Join(elsewhere, ", ")))
	}
	return notes, h.forget(ctx, elsewhere...)
}

func checkName(name string) error {
	switch {
	case reserved(name):
		return errorf(CodeUsage, "%s is a reserved name", name).hint(`Run "%s" to connect the service, or pick another name.`, command("login", name))
	case name == "" || len(name) > 64 || name[0] == '_' || name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool { return r != '-' && !isWordRune(r) }):
		return errorf(CodeUsage, "%q is not a valid name", name).hint("Use 1 to 64 letters, digits, _ or -, beginning with a letter or digit.")
	}
	return nil
}

// prepare checks a new entry, and puts it in the form that is saved.
func (h *Host) prepare(s *Server) (w wiring, notes []string, err error) {
	if s.OAuthClientID != "" || s.OAuthClientSecretEnvVar != "" || s.OAuthClientMetadataURL != "" || len(s.OAuthScopes) > 0 {
		s.OAuth = true
	}
	switch known := sdk.ProtocolRevisions(); {
	case !s.hasTransport():
		return w, nil, errors.New("a server needs a URL, a command, a service or a transport plugin")
	case s.OAuth && s.BearerTokenEnvVar != "":
		return w, nil, errors.New("a server uses OAuth or a bearer token, not both")
	case s.ProtocolVersion != "" && !slices.Contains(known, s.ProtocolVersion):
		return w, nil, fmt.Errorf("the protocol version must be one of %s", strings.Join(known, ", "))
	}
	if err := s.validate(); err != nil {
		return w, nil, err
	}
	s.setPlan(s.plan())
	for _, name := range slices.Sorted(maps.Keys(s.literalHeaders())) {
		if secret.IsName(name) {
			return w, nil, errorf(CodeUsage, "the header %s looks like a credential, which does not belong in the settings", name).
				hint("Put it in a variable, and use --header-env %s=VARIABLE.", name)
		}
	}
	s.URL = normalizeURL(s.URL)
	if dir := h.caller.dir(); s.Cwd != "" && !filepath.IsAbs(s.Cwd) {
		s.Cwd = filepath.Join(dir, s.Cwd)
	} else if s.Cwd == "" && namesRelativeFile(dir, s.Command, s.Args) {
		s.Cwd = dir
		notes = append(notes, fmt.Sprintf("The command line names a relative path, so the server will run in %s.", dir))
	}
	if err = s.validate(); err == nil {
		w, err = h.wire(s.plan(), s.ProtocolVersion, true)
	}
	if len(secret.InURL(s.URL))+len(secret.InArgs(s.Args))+len(secret.InArgs(slices.Collect(maps.Values(s.Headers)))) > 0 {
		notes = append(notes, "The entry holds what looks like a secret, and whoever reads the settings can see it. A variable would be safer.")
	}
	if added := s.additions(); len(added) > 0 {
		notes = append(notes, fmt.Sprintf("Prime Agent itself cannot read this entry, as it uses %s.", strings.Join(added, ", ")))
	}
	return w, notes, err
}

// normalizeURL writes an HTTP URL as Prime Agent would, since grants are bound
// to the exact string.
func normalizeURL(raw string) string {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return raw
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	if u.Path == "" {
		u.Path = "/"
	}
	return u.String()
}

func namesRelativeFile(dir, command string, args []string) bool {
	if strings.Contains(command, "/") && !filepath.IsAbs(command) {
		return true
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		if _, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(arg, "-") {
			arg = value
		}
		_, err := os.Stat(filepath.Join(dir, arg))
		return arg != "" && !filepath.IsAbs(arg) && (err == nil || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../"))
	})
}

func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
