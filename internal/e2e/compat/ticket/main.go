// Command ticket is the auth plugin that is installed in the sample directories.
// What they hold is a script that runs it, so that no binary is committed.
package main

import (
	"context"
	"encoding/json"

	"github.com/prime-mcp/prime/sdk"
)

type ticket struct{}

func (ticket) Info() sdk.Info {
	return sdk.Info{Name: "ticket", Version: "1.0.0", Description: "Sends a ticket that was issued at login"}
}

func (t ticket) Login(ctx context.Context, req *sdk.AuthRequest, _ sdk.Prompter) (*sdk.Credential, error) {
	req.State = json.RawMessage(`{"number":9007199254740993}`)
	credential, err := t.Resolve(ctx, req)
	if err == nil {
		credential.State, credential.Notes = req.State, json.RawMessage(`{"account":"front-desk"}`)
	}
	return credential, err
}

func (ticket) Resolve(_ context.Context, req *sdk.AuthRequest) (*sdk.Credential, error) {
	var state struct{ Number json.Number }
	if err := json.Unmarshal(req.State, &state); err != nil {
		return nil, sdk.Errorf(sdk.AuthRequired, "there is no ticket")
	}
	return &sdk.Credential{Env: map[string]string{"TICKET": state.Number.String()}}, nil
}

func main() { sdk.Serve(ticket{}) }
