package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
)

// A scenario is what a user would set and do to meet one of the suite's servers.
type scenario struct {
	// oauth, if not nil, holds the auth options. "$field" is one that the suite gives.
	oauth options
	play  func(*driver) error
	// refusal is part of the error that the client must give up with, if it must.
	refusal string
}

type options = map[string]string

// findScenario returns nil for one that we do not know.
func findScenario(name string) *scenario {
	if name, ok := strings.CutPrefix(name, "auth/"); ok {
		return findAuthScenario(name)
	}
	if check, ok := strings.CutPrefix(name, "sep-2640-client-verify-"); ok {
		return &scenario{play: loadEverySkill, refusal: skillRefusals[check]}
	}
	play := map[string]func(*driver) error{
		"initialize":                          listTools,
		"request-metadata":                    listTools,
		"json-schema-ref-no-deref":            listTools,
		"tools_call":                          calling(`{"a":2,"b":3}`, `{}`, "add_numbers"),
		"sse-retry":                           calling(`{}`, `{}`, "test_reconnection"),
		"elicitation-sep1034-client-defaults": calling(`{}`, `{}`, "test_client_elicitation_defaults"),
		"sep-2322-client-request-state": calling(`{}`, `{"confirmed":true}`,
			"test_mrtr_echo_state", "test_mrtr_no_state", "test_mrtr_unrelated", "test_mrtr_no_result_type"),
		"http-standard-headers":            useOneOfEach,
		"http-custom-headers":              makeGivenCalls,
		"http-invalid-tool-headers":        callEveryListedTool,
		"json-schema-2020-12-preservation": echoSchema,
		"sep-2640-client-no-prefetch":      listSkills,
	}[name]
	if play == nil {
		return nil
	}
	return &scenario{play: play}
}

func findAuthScenario(name string) *scenario {
	signIn := func(o options, refusal string) *scenario { return &scenario{o, loginAndCall, refusal} }
	unattended := func(o options) *scenario {
		o["clientId"] = "$client_id"
		return &scenario{oauth: o, play: calling(`{}`, `{}`, "test-tool")}
	}
	switch name {
	case "basic-cimd":
		return signIn(options{"clientMetadataUrl": "https://conformance-test.local/client-metadata.json"}, "")
	case "pre-registration":
		return signIn(options{"clientId": "$client_id", "clientSecretVariable": "$client_secret"}, "")
	case "scope-retry-limit":
		return signIn(options{}, "which the login already has")
	case "iss-supported-missing":
		return signIn(options{}, "the answer does not name its issuer")
	case "iss-wrong-issuer", "iss-unexpected", "iss-normalized":
		return signIn(options{}, "the answer came from the issuer")
	case "metadata-issuer-mismatch":
		return signIn(options{}, "the provider's metadata declares the issuer")
	case "resource-mismatch":
		return signIn(options{}, "the server's metadata is for the resource")
	case "client-credentials-basic":
		return unattended(options{"grant": "client_credentials", "clientSecretVariable": "$client_secret"})
	case "client-credentials-jwt":
		return unattended(options{"grant": "client_credentials", "privateKeyVariable": "$private_key_pem"})
	case "wif-jwt-bearer":
		return unattended(options{"grant": "jwt_bearer", "assertionVariable": "$valid_jwt"})
	case "enterprise-managed-authorization":
		return unattended(options{
			"grant": "jwt_bearer", "clientSecretVariable": "$client_secret", "assertionVariable": "$idp_id_token",
			"exchangeUrl": "$idp_token_endpoint", "exchangeClientId": "$idp_client_id",
		})
	}
	return signIn(options{}, "")
}

// loginAndCall logs in again only while the error advises it.
func loginAndCall(d *driver) (err error) {
	for range maxLogins {
		if err := d.login(); err != nil {
			return err
		}
		err = d.call("test-tool", `{}`, `{}`)
		if failure, ok := errors.AsType[*host.Error](err); !ok || failure.Remedy == nil || failure.Remedy.Kind != host.RemedyLogin {
			break
		}
	}
	return err
}

func listTools(d *driver) error {
	_, err := d.host.Tools(d.ctx, connection)
	return err
}

func calling(arguments, answer string, tools ...string) func(*driver) error {
	return func(d *driver) (err error) {
		for _, tool := range tools {
			err = errors.Join(err, d.call(tool, arguments, answer))
		}
		return err
	}
}

func makeGivenCalls(d *driver) (err error) {
	for _, call := range d.given.Get("toolCalls").Array() {
		err = errors.Join(err, d.call(call.Get("name").Str, call.Get("arguments").Raw, `{}`))
	}
	return err
}

func callEveryListedTool(d *driver) error {
	tools, err := d.host.Tools(d.ctx, connection)
	for _, tool := range tools {
		err = errors.Join(err, d.call(tool.Name(), `{"region":"us-west1"}`, `{}`))
	}
	return err
}

func useOneOfEach(d *driver) error {
	tools, toolsErr := d.host.Tools(d.ctx, connection)
	resources, resourcesErr := d.host.Resources(d.ctx, connection)
	prompts, promptsErr := d.host.Prompts(d.ctx, connection)
	if err := errors.Join(toolsErr, resourcesErr, promptsErr); err != nil {
		return err
	}
	if len(tools) == 0 || len(resources) == 0 || len(prompts) == 0 {
		return fmt.Errorf("listed %d tools, %d resources and %d prompts", len(tools), len(resources), len(prompts))
	}
	_, readErr := d.host.ReadResource(d.ctx, connection, gjson.GetBytes(resources[0], "uri").Str, nil)
	_, promptErr := d.host.GetPrompt(d.ctx, connection, gjson.GetBytes(prompts[0], "name").Str, nil, nil)
	return errors.Join(d.call(tools[0].Name(), `{}`, `{}`), readErr, promptErr)
}

func echoSchema(d *driver) error {
	tool, err := d.host.Tool(d.ctx, connection, "json_schema_2020_12_tool")
	if err != nil {
		return err
	}
	return d.call("json_schema_echo", fmt.Sprintf(`{"schema":%s}`, tool.InputSchema()), `{}`)
}
