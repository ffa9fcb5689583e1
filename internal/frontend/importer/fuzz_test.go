package importer_test

import (
	"testing"

	"github.com/prime-mcp/prime/internal/frontend/importer"
)

// Whatever a preview offers can be saved, and is not offered again.
func FuzzImport(f *testing.F) {
	f.Add(".json", `{"mcpServers": {"a b": {"command": "run it", "args": ["--port", 1], "env": {"A": "${B:-c}", "D": "e"}}}}`)
	f.Add(".json", `{"servers": {"a": {"type": "sse", "url": "https://a.example/${input:x}", "headers": {"Authorization": "Bearer ${env:T}"}}}}`)
	f.Add(".toml", "[mcp_servers.a]\nurl = \"https://a.example/mcp\"\nbearer_token_env_var = \"T\"\ntool_timeout_sec = 1.5\n")
	f.Add(".json", `"a": {"type": "local", "command": ["run", "{env:A}"], "tools": ["x"]},`)
	f.Add(".json", "claude mcp add -e A=1 B=$C a \\\n -- run 'x y'\nclaude mcp add-json b '{\"url\": \"https://a.example\"}'")
	f.Add(".json", `"a": {"command": "cmd", "args": ["/c", "env A=b run", "--key=${K}", "${input:x}"]}`)
	f.Add(".json", "cursor://anysphere.cursor-deeplink/mcp/install?name=a&config=eyJjb21tYW5kIjoicnVuIn0=")
	f.Add(".yaml", "extensions:\n  a:\n    type: stdio\n    cmd: run\n    envs: {A: 1.10}\n")
	f.Fuzz(func(t *testing.T, extension, text string) {
		if extension != ".toml" && extension != ".yaml" {
			extension = ".json"
		}
		a := newAccount(t)
		path := a.write("servers"+extension, text)
		if _, err := importer.Open(path); err == nil {
			a.run(path)
		}
	})
}
