// Package stdio is the transport for a server that runs as a local program.
package stdio

import (
	"context"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "required": ["command"],
  "additionalProperties": false,
  "properties": {
    "command": {"type": "string", "minLength": 1, "description": "The program, run without a shell"},
    "args": {"type": "array", "items": {"type": "string"}},
    "cwd": {"type": "string", "description": "Where it runs; by default, where its caller does"},
    "env": {
      "type": "object",
      "additionalProperties": {"type": "string", "x-secret": true},
      "description": "The program's variables, each with the name of the variable to copy"
    }
  }
}`

// Plugin is the stdio transport.
type Plugin struct{}

// Info implements [sdk.Plugin].
func (Plugin) Info() sdk.Info {
	return sdk.Info{Name: "stdio", Version: sdk.Version, Description: "Runs a local program", Options: []byte(schema)}
}

// Dial implements [sdk.Transport].
func (Plugin) Dial(_ context.Context, target *sdk.Target) (mcp.Transport, error) {
	var options struct {
		Command string
		Args    []string
		Cwd     string
		Env     map[string]string
		Sandbox *sandbox
	}
	if err := target.Options.Decode(&options); err != nil {
		return nil, err
	}
	if options.Command == "" {
		return nil, sdk.Errorf(sdk.Invalid, "the option command is required")
	}
	// exec.Command would look in our PATH. The sdk looks in the command's own.
	cmd := &exec.Cmd{
		Path: options.Command,
		Args: append([]string{options.Command}, options.Args...),
		Dir:  options.Cwd,
		Env:  append([]string{}, target.ChildEnv...), // Never nil, which would mean our own.
	}
	for name, source := range options.Env {
		cmd.Env = append(cmd.Env, name+"="+target.Env[source])
	}
	if options.Sandbox != nil {
		if err := options.Sandbox.confine(cmd); err != nil {
			return nil, err
		}
	}
	return &mcp.CommandTransport{Command: cmd}, nil
}
