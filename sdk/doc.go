// Package sdk lets a separate program add a transport or a sign-in scheme to
// the prime MCP host.
//
// Implement [Transport] or [Auth], and pass it to [Serve] from main:
//
//	func main() { sdk.Serve(keyfile{}) }
//
// The host may call a plugin from several goroutines, and may stop it between
// calls: keep nothing only in memory. Write nothing to standard output before
// Serve, and never read standard input. What a plugin logs through
// hclog.Default appears in the host's log under the plugin's name.
//
// Package plugintest checks a plugin against the contract. For other
// languages the contract is proto/plugin.proto.
package sdk
