// Package bearerenv sends a fixed bearer token: from an environment variable,
// or else the static token that Prime Agent stored for the connection.
package bearerenv

import (
	"context"
	"encoding/json"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/prime-mcp/prime/sdk"
)

const schema = `{
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "variable": {"type": "string", "x-secret": true, "description": "The variable that holds the token"}
  }
}`

// Plugin is the bearer-env auth plugin.
type Plugin struct{}

// Info implements [sdk.Plugin].
func (Plugin) Info() sdk.Info {
	return sdk.Info{Name: "bearer-env", Version: sdk.Version, Description: "Sends a bearer token from a variable", Options: []byte(schema)}
}

// Resolve implements [sdk.Auth].
func (Plugin) Resolve(_ context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	var options struct{ Variable string }
	if err := req.Options.Decode(&options); err != nil {
		return nil, err
	}
	token, source := req.Env[options.Variable], "$"+options.Variable
	if options.Variable == "" {
		var stored struct{ Bearer string }
		_ = json.Unmarshal(req.State, &stored) // Any other entry holds no token.
		token, source = stored.Bearer, "auth.json"
	}
	// People copy the header's whole value as often as the token alone.
	if words := strings.Fields(token); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
		token = words[1]
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, sdk.Errorf(sdk.AuthRequired, "there is no bearer token in %s", source)
	}
	if !httpguts.ValidHeaderFieldValue(token) {
		return nil, sdk.Errorf(sdk.AuthRequired, "the bearer token in %s holds a line break or a control character", source)
	}
	if req.Challenge != nil {
		return nil, sdk.Errorf(sdk.AuthRequired, "the server rejected the bearer token in %s (HTTP %d)", source, req.Challenge.Status)
	}
	return &sdk.Credential{Headers: map[string]string{"Authorization": "Bearer " + token}}, nil
}
