// Command command is an auth plugin that takes a secret from a program, such as
// a password manager or "gh auth token". The secret goes in a header, or in a
// variable of a local server.
//
// It returns no State, so the secret is never written to disk. The host keeps
// it in memory until it expires or the server refuses it.
package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "required": ["command"],
  "additionalProperties": false,
  "properties": {
    "command": {"type": "array", "minItems": 1, "items": {"type": "string"}, "description": "The program and its arguments, run without a shell. Its first line is the secret"},
    "env": {"type": "array", "items": {"type": "string", "x-secret": true}, "description": "Variables that the program needs"},
    "header": {"type": "string", "minLength": 1, "description": "The header to send; Authorization by default"},
    "prefix": {"type": "string", "description": "What precedes the secret in the header; for Authorization, \"Bearer \" by default"},
    "variable": {"type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$", "description": "The local server's variable to set, in place of a header"},
    "cacheSeconds": {"type": "integer", "minimum": 0, "maximum": 86400, "description": "How long to use a secret before running the program again; 300 by default"}
  }
}`

type options struct {
	Command          []string
	Header, Variable string
	Prefix           *string
	CacheSeconds     int
}

type plugin struct{}

func main() { sdk.Serve(plugin{}) }

func (plugin) Info() sdk.Info {
	return sdk.Info{
		Name:        "command",
		Version:     "1.0.0",
		Description: "Takes a secret from a program",
		Options:     []byte(schema),
		// Keyrings and agents are found through these.
		Variables: []string{"DBUS_SESSION_BUS_ADDRESS", "GNUPGHOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"},
	}
}

func (plugin) Resolve(ctx context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	o := options{Header: "Authorization", CacheSeconds: 300}
	if err := req.Options.Decode(&o); err != nil {
		return nil, err
	}
	if len(o.Command) == 0 {
		return nil, sdk.Errorf(sdk.Invalid, "the option command is required")
	}
	// A refusal needs no code of its own: if the program prints the same secret
	// again, the host reports it as rejected.
	secret, err := run(ctx, o.Command, req.Env)
	if err != nil {
		return nil, err
	}
	credential := &sdk.Credential{
		Expires: time.Now().Add(time.Duration(o.CacheSeconds) * time.Second),
		Secrets: []string{secret},
	}
	if o.Variable != "" {
		credential.Env = map[string]string{o.Variable: secret}
	} else {
		credential.Headers = map[string]string{o.Header: o.prefix() + secret}
	}
	return credential, nil
}

func (o options) prefix() string {
	switch {
	case o.Prefix != nil:
		return *o.Prefix
	case strings.EqualFold(o.Header, "Authorization"):
		return "Bearer "
	}
	return ""
}

// run returns the first line that the program prints.
func run(ctx context.Context, argv []string, variables map[string]string) (string, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = sdk.Ambient(os.Environ())
	for name, value := range variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.WaitDelay = time.Second // An agent that it leaves running may hold its output open.
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", &sdk.Error{
			Kind:    sdk.AuthRequired,
			Message: argv[0] + " gave no secret (" + exit.Error() + ")",
			Detail:  string(exit.Stderr),
			Hint:    "Sign in to that program, or unlock it.",
		}
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", sdk.Errorf(sdk.Invalid, "cannot run the secret's program: %v", err)
	}
	secret, _, _ := strings.Cut(string(output), "\n")
	if secret = strings.TrimSpace(secret); secret == "" {
		return "", sdk.Errorf(sdk.AuthRequired, "%s printed no secret", argv[0])
	}
	return secret, nil
}
