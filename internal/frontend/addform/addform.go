// Package addform reads the words after "prime mcp add", for the shell and the
// service screen alike. Whether the server makes sense is for the host to say.
package addform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// A Form is a server that is ready for [host.Host.AddServer].
type Form struct {
	Name   string
	Server host.Server
	Force  bool
	// Caution and Note are the catalog's words on the service, to show before saving.
	Caution, Note string
	// Command is the whole command line, if the catalog and not the user wrote
	// it. Show it, and unless Yes is set get consent before saving.
	Command string
	Yes     bool
}

// Parse reads the words after "add". It saves and starts nothing. An error is a
// [*host.Error], and never quotes a value, which may be a secret.
func Parse(h *host.Host, words []string) (Form, error) {
	var form Form
	flags := Flags()
	line, err := argv.Split(flags, words)
	if err == nil {
		read := func(c *urfave.Context) error { return form.read(h, c, line) }
		err = argv.App(&urfave.Command{Name: "add", Flags: flags, Action: read}).Run(append([]string{"add"}, line.Flags...))
	} else if len(line.Args) > 1 {
		err = errCommandNeedsDashes
	}
	if _, ok := errors.AsType[*host.Error](err); err != nil && !ok {
		err = &host.Error{Code: host.CodeUsage, Message: termtext.Line(err.Error()), Hint: `Run "prime mcp add --help" for examples.`}
	}
	return form, err
}

var errCommandNeedsDashes = errors.New("add takes one NAME: a URL goes after --url, and a command after --")

func (f *Form) read(h *host.Host, c *urfave.Context, line argv.Line) error {
	switch {
	case len(line.Args) == 0:
		return errors.New("add needs a NAME for the server")
	case len(line.Args) > 1 || strings.Contains(line.Args[0], "://"):
		return errCommandNeedsDashes
	case line.Rest != nil && (len(line.Rest) == 0 || line.Rest[0] == ""):
		return errors.New("a command must follow --")
	case c.IsSet("service") && (line.Rest != nil || c.IsSet("url")):
		return errors.New("--service supplies the URL or command; fill it in with --set")
	case c.IsSet("set") && !c.IsSet("service"):
		return errors.New("--set needs --service")
	}
	f.Name, f.Force, f.Yes = line.Args[0], c.Bool("force"), c.Bool("yes")
	if c.IsSet("service") {
		if err := f.readService(h, c); err != nil {
			return err
		}
	}
	s := &f.Server
	if line.Rest != nil {
		s.Command, s.Args = line.Rest[0], line.Rest[1:]
	}
	readSettings(s, c)
	if err := cmp.Or(readHeaders(s, c), readEnv(s, c), readPlugins(h, s, c)); err != nil {
		return err
	}
	if c.IsSet("service") && s.Command != "" {
		f.Command = termtext.WholeCommand(s.Command, s.Args)
	}
	return nil
}

func (f *Form) readService(h *host.Host, c *urfave.Context) error {
	values, err := pairs(c, "set", "=", "FIELD=VALUE", nil)
	if err != nil {
		return err
	}
	if f.Server, err = h.ServerFromService(c.String("service"), values); err != nil {
		return err
	}
	service, err := h.Service(c.String("service"))
	f.Caution, f.Note = service.Caution, service.Note
	return err
}

func readSettings(s *host.Server, c *urfave.Context) {
	for flag, field := range map[string]*string{
		"url":                         &s.URL,
		"bearer-token-env-var":        &s.BearerTokenEnvVar,
		"oauth-client-id":             &s.OAuthClientID,
		"oauth-client-secret-env-var": &s.OAuthClientSecretEnvVar,
		"oauth-client-metadata-url":   &s.OAuthClientMetadataURL,
		"cwd":                         &s.Cwd,
		"transport":                   &s.Type,
		"auth":                        &s.Auth,
		"protocol-version":            &s.ProtocolVersion,
	} {
		*field = cmp.Or(c.String(flag), *field)
	}
	s.OAuth = s.OAuth || c.Bool("oauth")
	if c.IsSet("oauth-scope") {
		s.OAuthScopes = strings.Fields(strings.Join(c.StringSlice("oauth-scope"), " "))
	}
	s.EnabledTools, s.DisabledTools = toolNames(c, "enabled-tools"), toolNames(c, "disabled-tools")
	s.StartupTimeoutMs, s.CallTimeoutMs = int64(c.Int("startup-timeout-ms")), int64(c.Int("call-timeout-ms"))
}

// toolNames is nil only if the flag is absent: an empty allow-list allows nothing.
func toolNames(c *urfave.Context, flag string) []string {
	if !c.IsSet(flag) {
		return nil
	}
	names := []string{}
	for name := range strings.SplitSeq(strings.Join(c.StringSlice(flag), ","), ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func readHeaders(s *host.Server, c *urfave.Context) (err error) {
	if s.Headers, err = pairs(c, "header", ":", "'NAME: VALUE'", s.Headers); err != nil {
		return err
	}
	for name, value := range s.Headers {
		s.Headers[name] = strings.TrimSpace(value)
	}
	s.HeadersFromEnv, err = pairs(c, "header-env", "=", "NAME=VARIABLE", s.HeadersFromEnv)
	return err
}

func readEnv(s *host.Server, c *urfave.Context) error {
	sources, err := pairs(c, "env", "=", "CHILD=SOURCE, where SOURCE names one of your variables", nil)
	for child, source := range sources {
		if s.Env == nil {
			s.Env = map[string]host.EnvRef{}
		}
		s.Env[child] = host.EnvRef{Env: source}
	}
	return err
}

// pairs adds the names and values of a repeated flag to into, which may be nil.
func pairs(c *urfave.Context, flag, separator, form string, into map[string]string) (map[string]string, error) {
	seen := map[string]bool{}
	for _, word := range c.StringSlice(flag) {
		name, value, _ := strings.Cut(word, separator)
		switch name = strings.TrimSpace(name); {
		case name == "" || value == "" || strings.ContainsAny(name, " =:"):
			return nil, fmt.Errorf("--%s takes %s", flag, form)
		case seen[name]:
			return nil, fmt.Errorf("--%s gives %s twice", flag, name)
		case into == nil:
			into = map[string]string{}
		}
		into[name], seen[name] = value, true
	}
	return into, nil
}
