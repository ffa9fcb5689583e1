package cli

// serveCommands are the commands that offer connections to other MCP clients.
func serveCommands() []*command { return nil }
