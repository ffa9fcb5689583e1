package cli

import (
	"slices"

	"github.com/prime-mcp/prime/internal/base/program"
)

func rootCommand() *command {
	return &command{
		name:    program.Name(),
		summary: "Connect a person, a script or an agent to any MCP server",
		examples: []string{
			"prime mcp add every -- npx -y @modelcontextprotocol/server-everything",
			"prime mcp call every echo message=hello",
			"prime mcp --help",
		},
		subcommands: []*command{
			mcpCommand(),
			{
				name:     "plugins",
				summary:  "Browse and connect services",
				examples: []string{"prime plugins"},
				run:      runScreen,
			},
			completionCommand(),
			completeCommand(),
		},
	}
}

func mcpCommand() *command {
	return &command{
		name:    "mcp",
		summary: "Add, connect and call MCP servers",
		details: "With no command, it opens the service screen on a terminal, and otherwise lists the connections.",
		examples: []string{
			"prime mcp login linear",
			"prime mcp tools linear",
			"prime mcp call linear list_issues team=Engineering",
		},
		run: runScreen,
		subcommands: slices.Concat(
			inGroup("Everyday commands", listCommand(), searchCommand(), toolsCommand(), describeCommand(), callCommand(), loginCommand(), doctorCommand()),
			inGroup("Bring servers in",
				adoptCommand(), importCommand(), addCommand(), catalogCommand(), secretCommand(),
			),
			inGroup("Stay in charge", logCommand(), approveCommand(), reviewCommand(), profileCommand()),
			inGroup("Manage a connection",
				getCommand(), setCommand(), verifyCommand(), enableCommand(), disableCommand(), logoutCommand(), removeCommand(),
			),
			inGroup("More of a server", infoCommand(), resourcesCommand(), readCommand(), promptsCommand(), promptCommand(), skillsCommand(), skillCommand()),
			inGroup("Other programs", serveCommand(), sessionCommand(), exportCommand(), bridgeCommand(), pluginCommand(), completionCommand()),
		),
	}
}

func inGroup(heading string, commands ...*command) []*command {
	for _, c := range commands {
		c.group = heading
	}
	return commands
}
