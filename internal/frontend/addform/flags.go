package addform

import (
	urfave "github.com/urfave/cli/v2"

	"github.com/prime-mcp/prime/internal/frontend/argv"
)

// Flags returns the flags that [Parse] understands, for help and completion.
func Flags() []urfave.Flag {
	return []urfave.Flag{
		argv.Text("url", "reach an HTTP server at `URL`"),
		argv.Text("bearer-token-env-var", "send the token held in `VARIABLE`"),
		argv.List("header", "send a header that is no secret, as `'NAME: VALUE'`"),
		argv.List("header-env", "send a header from a variable, as `NAME=VARIABLE`"),
		argv.Switch("oauth", "sign in with OAuth"),
		argv.Text("oauth-client-id", "use the registered OAuth client `ID`"),
		argv.Text("oauth-client-secret-env-var", "read that client's secret from `VARIABLE`"),
		argv.Text("oauth-client-metadata-url", "use the client metadata document at `URL`"),
		argv.List("oauth-scope", "ask for `SCOPE` when signing in"),
		argv.Text("cwd", "run the command in `DIR`"),
		argv.List("env", "give the command one of your variables, as `CHILD=SOURCE`"),
		argv.Text("service", "start from the catalog entry `ID`"),
		argv.List("set", "fill in that entry's setup, as `FIELD=VALUE`"),
		argv.Text("transport", "use the transport `PLUGIN`"),
		argv.List("option", "set its option, as `KEY=VALUE` or KEY:=JSON"),
		argv.Text("auth", "use the auth `PLUGIN`"),
		argv.List("auth-option", "set its option, as `KEY=VALUE` or KEY:=JSON"),
		argv.List("enabled-tools", "allow only these `TOOLS`, with commas between"),
		argv.List("disabled-tools", "leave out these `TOOLS`, with commas between"),
		argv.Number("startup-timeout-ms", "wait `MS` for the server to start (60000)"),
		argv.Number("call-timeout-ms", "wait `MS` for a call (60000)"),
		argv.Text("protocol-version", "speak only the MCP revision `DATE`"),
		argv.Switch("force", "replace a server or account of the same name"),
		argv.Switch("yes", "accept a catalog entry's command without being asked"),
	}
}
