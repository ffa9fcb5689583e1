// Package headers sends fixed HTTP headers, written out or read from variables.
package headers

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "values": {
      "type": "object",
      "additionalProperties": {"type": "string"},
      "description": "Headers and their values"
    },
    "fromEnv": {
      "type": "object",
      "additionalProperties": {"type": "string", "x-secret": true},
      "description": "Headers and the variables that hold their values"
    },
    "optional": {
      "type": "array",
      "items": {"type": "string"},
      "description": "Headers to leave out while their variables are unset"
    },
    "prefixes": {
      "type": "object",
      "additionalProperties": {"type": "string"},
      "description": "Headers and the text to put before a variable's value"
    }
  }
}`

// Plugin is the headers auth plugin.
type Plugin struct{}

// Info implements [sdk.Plugin].
func (Plugin) Info() sdk.Info {
	return sdk.Info{Name: "headers", Version: sdk.Version, Description: "Sends fixed HTTP headers", Options: []byte(schema)}
}

// Resolve implements [sdk.Auth].
func (Plugin) Resolve(_ context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	var options struct {
		Values, FromEnv, Prefixes map[string]string
		Optional                  []string
	}
	if err := req.Options.Decode(&options); err != nil {
		return nil, err
	}
	headers := map[string]string{}
	maps.Copy(headers, options.Values)
	for name, variable := range options.FromEnv {
		value := strings.TrimSpace(req.Env[variable])
		if value == "" && slices.Contains(options.Optional, name) {
			continue
		}
		if value == "" {
			return nil, sdk.Errorf(sdk.AuthRequired, "there is no value for the header %s in $%s", name, variable)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, sdk.Errorf(sdk.AuthRequired, "$%s holds a line break or a control character", variable)
		}
		headers[name] = options.Prefixes[name] + value
	}
	return &sdk.Credential{Headers: headers}, nil
}
