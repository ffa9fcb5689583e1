package cli

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func infoCommand() *command {
	return &command{
		name:     "info",
		args:     "NAME",
		summary:  "Show a server's name, version, capabilities and instructions",
		examples: []string{"prime mcp info github", "prime mcp info github --json | jq -r .instructions"},
		flags:    serverFlags(),
		run:      onServer(runInfo),
	}
}

func runInfo(inv *invocation, server *server) error {
	info, err := request(server, bridge.Info, bridge.Params{})
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printJSON(info)
	}
	printInfo(inv.out, server.id, info)
	return nil
}

func printInfo(out *output, id string, info *host.ServerInfo) {
	identity := gjson.ParseBytes(info.ServerInfo)
	out.printf("%s\n", out.bold(termtext.Line(id)))
	for _, name := range []string{"name", "title", "version", "description"} {
		out.field(name, cell{text: identity.Get(name).String()})
	}
	out.field("website", cell{text: identity.Get("websiteUrl").Str})
	out.field("revision", cell{text: info.ProtocolVersion})
	out.field("capabilities", cell{text: strings.Join(capabilityNames(info.Capabilities), ", ")})
	if strings.TrimSpace(info.Instructions) != "" {
		out.printf("\n%s\n", out.bold("Instructions"))
		printProse(out, info.Instructions, "  ")
	}
}

// capabilityNames lists what a server declares, with each extension by its own name.
func capabilityNames(capabilities []byte) []string {
	var names []string
	for name, value := range gjson.ParseBytes(capabilities).ForEach {
		if name.Str != "extensions" && name.Str != "experimental" {
			names = append(names, name.Str)
			continue
		}
		for inner := range value.ForEach {
			if inner.Str != "" {
				names = append(names, inner.Str)
			}
		}
	}
	return names
}
