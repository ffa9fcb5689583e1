package plugintest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/contract/launch"
	"github.com/prime-mcp/prime/sdk"
)

func (c *checker) roundTrip(ctx context.Context, p *launch.Process) (string, error) {
	if c.Options == nil {
		return "", skip("it needs options")
	}
	if err := launch.ValidateOptions(c.info, c.Options); err != nil {
		return "", err
	}
	values := c.variables(c.Options)
	for _, ref := range launch.References(c.info, c.Options) {
		if values[ref.Variable] == "" {
			// The option is not quoted, in case it was given the secret itself.
			return "", fmt.Errorf("the option %s must name an environment variable that is set", ref.Field)
		}
	}
	if c.info.Kind == sdk.KindAuth {
		return c.getCredential(ctx, p)
	}
	return c.listTools(ctx, p)
}

func (c *checker) open(ctx context.Context, p *launch.Process) (session *launch.Session, err error) {
	err = c.promptly(ctx, func(ctx context.Context) error {
		session, err = p.Open(ctx, c.connect(c.Options))
		return err
	})
	return session, err
}

func (c *checker) listTools(ctx context.Context, p *launch.Process) (seen string, err error) {
	session, err := c.open(ctx, p)
	if err != nil {
		return "", err
	}
	defer session.Close()
	err = c.promptly(ctx, func(ctx context.Context) error {
		reply, err := session.Request(ctx, launch.Call{Method: "tools/list", Params: []byte("{}")})
		if err != nil {
			return err
		}
		tools := gjson.GetBytes(reply.Result, "tools")
		if !tools.IsArray() {
			return errors.New("the result of tools/list has no tools array")
		}
		seen = fmt.Sprintf("speaks MCP %s; tools on the first page: %d", session.ProtocolVersion, len(tools.Array()))
		return nil
	})
	return seen, err
}

func (c *checker) getCredential(ctx context.Context, p *launch.Process) (string, error) {
	server, err := newSilentServer()
	if err != nil {
		return "", err
	}
	defer server.close()
	req := c.authRequest(cmp.Or(c.Endpoint, server.url("http")), c.Options)

	var credential *sdk.Credential
	resolve := func(ctx context.Context) (err error) {
		credential, err = p.Resolve(ctx, req)
		return err
	}
	err = c.promptly(ctx, resolve)
	if err == nil && credential.PerRequest {
		digest := sha256.Sum256(nil)
		req.Request = &sdk.HTTPRequest{Method: http.MethodPost, URL: req.Endpoint, BodySHA256: digest[:]}
		err = c.promptly(ctx, resolve)
	}
	if e, ok := errors.AsType[*sdk.Error](err); ok && e.Kind == sdk.AuthRequired && c.info.Login {
		return "asks for a login, as it has no stored state", nil
	} else if err != nil {
		return "", err
	}

	names := slices.Sorted(maps.Keys(credential.Headers))
	for _, name := range slices.Sorted(maps.Keys(credential.Env)) {
		names = append(names, "$"+name)
	}
	if len(names) == 0 {
		return "", errors.New("its credential has no header and no variable")
	}
	return "gives " + strings.Join(names, ", "), nil
}
