package addform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// Flags returns the flags that [Parse] understands, for help and completion.
func Flags() []urfave.Flag {
	return append(fieldFlags(),
		argv.Text("service", "start from the catalog entry `ID`"),
		argv.List("set", "fill in that entry's setup, as `FIELD=VALUE`"),
		argv.Text("scope", "save it in `SCOPE`: user, or project for this project alone", "s"),
		argv.Switch("store-secrets", "move a secret in the URL or arguments to the secret store"),
		argv.Switch("force", "replace a server or account of the same name"),
		argv.Switch("yes", "accept a catalog entry's command without being asked"),
	)
}

// ChangeFlags returns the flags that [ReadChange] understands.
func ChangeFlags() []urfave.Flag {
	return append(fieldFlags(), argv.List("unset", "remove `FIELD`, or one member of it, as in env.KEY"))
}

func fieldFlags() []urfave.Flag {
	return append([]urfave.Flag{
		argv.Text("url", "reach an HTTP server at `URL`"),
		argv.Text("bearer-token-env-var", "send the token held in `VARIABLE`"),
		argv.List("header", "send a header that is not secret, as `'NAME: VALUE'`", "H"),
		argv.List("header-env", "send a header from a variable, as `NAME=VARIABLE`"),
		argv.Switch("oauth", "sign in with OAuth"),
		argv.Text("oauth-client-id", "use the registered OAuth client `ID`"),
		argv.Text("oauth-client-secret-env-var", "read that client's secret from `VARIABLE`"),
		argv.Text("oauth-client-metadata-url", "use the client metadata document at `URL`"),
		argv.List("oauth-scope", "ask for `SCOPE` when signing in"),
		argv.Text("client-cert", "present the TLS client certificate in `FILE`"),
		argv.Text("client-key", "read that certificate's key from `FILE`"),
		argv.Text("ca-file", "trust the certificate authorities in `FILE`"),
		argv.Text("tls-server-name", "expect a certificate for `HOST`"),
		argv.Text("cwd", "run the command in `DIR`"),
		argv.List("env", "pass on a variable, as `KEY` or KEY=VARIABLE"),
		argv.List("env-value", "pass a value that is not secret, as `KEY=TEXT`", "e"),
		argv.List("env-default", "pass on a variable, or else a default, as `KEY=TEXT`"),
		argv.List("env-optional", "pass on `KEY` only if its variable is set"),
		argv.Switch("expand", "fill in each ${VARIABLE} of the URL, arguments and -e as the server starts"),
		argv.Switch("keep-alive", "share one running copy between commands"),
		argv.List("root", "offer the server `DIR` as a root"),
		argv.Text("transport", "use the transport `PLUGIN`", "t"),
		argv.List("option", "set its option, as `KEY=VALUE` or KEY:=JSON"),
		argv.Text("auth", "use the auth `PLUGIN`"),
		argv.List("auth-option", "set its option, as `KEY=VALUE` or KEY:=JSON"),
		argv.List("enabled-tools", "allow only these `TOOLS`, as in 'get_*,search'"),
		argv.List("disabled-tools", "leave out these `TOOLS`, as in 'write_*,delete'"),
		argv.Switch("read-only", "allow only the tools that the server marks read-only"),
		argv.List("read-only-tools", "count these `TOOLS` as read-only, whatever the server says"),
		argv.List("ask-tools", "ask a person before each call of these `TOOLS`"),
		argv.Switch("ask-writes", "ask a person before each call of a tool that is not read-only"),
		argv.Switch("pin", "hold back a new or changed tool until it has been reviewed"),
		argv.Switch("log-arguments", "keep the values of arguments in the call log"),
		argv.Number("startup-timeout-ms", "wait `MS` for the server to start (60000)"),
		argv.Number("call-timeout-ms", "end a call after `MS`, even if it reports progress"),
		argv.Text("protocol-version", "speak only the MCP revision `DATE`"),
	}, sandboxFlags()...)
}

// readFields reads the flags that set fields.
func readFields(c *urfave.Context) (Change, error) {
	change := Change{Set: host.Server{
		Type:                    c.String("transport"),
		URL:                     c.String("url"),
		BearerTokenEnvVar:       c.String("bearer-token-env-var"),
		OAuth:                   c.Bool("oauth"),
		OAuthClientID:           c.String("oauth-client-id"),
		OAuthClientSecretEnvVar: c.String("oauth-client-secret-env-var"),
		OAuthClientMetadataURL:  c.String("oauth-client-metadata-url"),
		Cwd:                     c.String("cwd"),
		Auth:                    c.String("auth"),
		ProtocolVersion:         c.String("protocol-version"),
		KeepAlive:               c.Bool("keep-alive"),
		ReadOnly:                c.Bool("read-only"),
		EnabledTools:            toolNames(c, "enabled-tools"),
		DisabledTools:           toolNames(c, "disabled-tools"),
		ReadOnlyTools:           toolNames(c, "read-only-tools"),
		AskTools:                toolNames(c, "ask-tools"),
		AskWrites:               c.Bool("ask-writes"),
		Pinned:                  c.Bool("pin"),
		LogArguments:            c.Bool("log-arguments"),
		StartupTimeoutMs:        int64(c.Int("startup-timeout-ms")),
		CallTimeoutMs:           int64(c.Int("call-timeout-ms")),
	}}
	s := &change.Set
	change.Expand = c.Bool("expand")
	if c.IsSet("root") {
		s.Roots = c.StringSlice("root")
	}
	if c.IsSet("oauth-scope") {
		s.OAuthScopes = strings.Fields(strings.Join(c.StringSlice("oauth-scope"), " "))
	}
	tls := host.TLS{ClientCert: c.String("client-cert"), ClientKey: c.String("client-key"), CA: c.String("ca-file"), ServerName: c.String("tls-server-name")}
	if tls != (host.TLS{}) {
		s.TLS = &tls
	}
	for _, flag := range []string{"oauth", "keep-alive", "read-only", "ask-writes", "pin", "log-arguments"} {
		if c.IsSet(flag) && !c.Bool(flag) {
			change.Unset = append(change.Unset, flag)
		}
	}
	var optionsErr, authOptionsErr error
	change.Options, optionsErr = optionWords(c, "option")
	change.AuthOptions, authOptionsErr = optionWords(c, "auth-option")
	err := cmp.Or(optionsErr, authOptionsErr, readHeaders(s, c), readEnv(&change, c), readSandbox(&change, c))
	return change, err
}

// toolNames is nil only if the flag is absent: an empty allow-list allows nothing.
func toolNames(c *urfave.Context, flag string) []string {
	if !c.IsSet(flag) {
		return nil
	}
	return ToolNames(strings.Join(c.StringSlice(flag), ","))
}

// ToolNames reads names with commas between them. The result is never nil.
func ToolNames(text string) []string {
	names := []string{}
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func readHeaders(s *host.Server, c *urfave.Context) (err error) {
	if s.Headers, err = (pairFlag{name: "header", separator: ":", form: "'NAME: VALUE'"}).read(c); err != nil {
		return err
	}
	for name, value := range s.Headers {
		s.Headers[name] = strings.TrimSpace(value)
	}
	s.HeadersFromEnv, err = pairFlag{name: "header-env", separator: "=", form: "NAME=VARIABLE"}.read(c)
	return err
}

func readEnv(change *Change, c *urfave.Context) error {
	sources, sourcesErr := pairFlag{name: "env", separator: "=", form: "KEY or KEY=VARIABLE, where VARIABLE names one of yours", bareOK: true}.read(c)
	values, valuesErr := pairFlag{name: "env-value", separator: "=", form: "KEY=TEXT", emptyOK: true}.read(c)
	defaults, defaultsErr := pairFlag{name: "env-default", separator: "=", form: "KEY=TEXT", emptyOK: true}.read(c)
	if err := cmp.Or(sourcesErr, valuesErr, defaultsErr); err != nil {
		return err
	}
	change.Defaults, change.Optional = defaults, c.StringSlice("env-optional")
	env := map[string]host.EnvRef{}
	for key, source := range sources {
		env[key] = host.EnvRef{Env: source}
	}
	for key, text := range values {
		_, hasDefault := defaults[key]
		if sources[key] != "" || hasDefault || slices.Contains(change.Optional, key) {
			return fmt.Errorf("%s gets both a plain value and a variable; give it one", key)
		}
		env[key] = host.EnvRef{Value: text}
	}
	change.Set.Env = merged(nil, env)
	return nil
}

// A pairFlag is a repeated flag whose values are each a name and a value.
type pairFlag struct {
	name, separator, form string
	// bareOK lets a name stand for its own value, and emptyOK allows an empty value.
	bareOK, emptyOK bool
}

func (f pairFlag) read(c *urfave.Context) (pairs map[string]string, err error) {
	for _, word := range c.StringSlice(f.name) {
		name, value, separated := strings.Cut(word, f.separator)
		name = strings.TrimSpace(name)
		if !separated && f.bareOK {
			value, separated = name, true
		}
		_, repeated := pairs[name]
		switch {
		case !separated || name == "" || strings.ContainsAny(name, " =:") || value == "" && !f.emptyOK:
			return nil, fmt.Errorf("--%s takes %s", f.name, f.form)
		case repeated:
			return nil, fmt.Errorf("--%s gives %s twice", f.name, name)
		case pairs == nil:
			pairs = map[string]string{}
		}
		pairs[name] = value
	}
	return pairs, nil
}
