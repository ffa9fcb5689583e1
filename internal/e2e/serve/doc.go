// Package serve tests "prime mcp serve" through the real binary, with a client
// that writes raw JSON-RPC in either era, over stdio or HTTP.
package serve
