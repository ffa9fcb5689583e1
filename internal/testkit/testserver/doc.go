// Package testserver is an MCP server that misbehaves on request.
//
// It is written on raw JSON-RPC, so it can send what no SDK would. The zero
// [Script] is a well-behaved server that speaks both eras of the protocol:
// 2026-07-28, and the revisions that open with initialize.
//
// # Running it
//
// A [Server] is an [net/http.Handler]. A path that ends in /sse is the older
// HTTP+SSE transport, and every other path is streamable HTTP:
//
//	server := testserver.New(testserver.Script{Era: testserver.Legacy})
//	web := httptest.NewServer(requireToken(server))
//	defer web.Close()
//	defer server.Close() // ends open streams, which web.Close waits for
//
// The program in cmd/testserver serves stdio, or HTTP with -listen. It takes
// its script as JSON, or as @file. Package primetest wires up both forms.
//
// # Tools
//
// Every argument is optional.
//
//	echo       returns its arguments, byte for byte, as structuredContent
//	say        returns text as one text block
//	raw        returns result verbatim; a string is taken as JSON source
//	big        returns one text block of bytes bytes
//	write      journals a [Write], then replies or does what then says: see [Drop];
//	           a tag becomes the entry's detail and the reply
//	slow       takes ms (for ever if absent), reporting progress steps times;
//	           journals [Cancelled], and replies all the same if late is true
//	barrier    returns only once n calls are waiting in it
//	fail       returns message in a result with isError
//	rpc_error  returns the JSON-RPC error code, message, data
//	crash      prints stderr and exits with code; in-process, drops the connection
//	report     returns a [Report] of the process and the request
//	count      returns {"count": N}, one higher each time in a session
//	add_tool   adds or replaces name (or the whole definition tool), and sends
//	           notices change notices, one by default
//	elicit     asks the user, with params or else a form with one field, name;
//	           returns the answer as structuredContent; with n, it first waits in
//	           the barrier; if late is true, it ignores a cancellation
//	ask        sends the client the request method and returns its whole reply, or
//	           in 2026-07-28 its result; burst more requests go first, and if deaf
//	           is true, a stdio server stops reading
//	regional   an echo whose region must be mirrored in Mcp-Param-Region
//	log        with [Script.Logging]: sends "TEXT at LEVEL" at each level asked for
//	job        with [Script.Tasks]: a write that runs only as a task. It ends after
//	           polls polls (never if absent), first asks a question if ask is true,
//	           and ends as then says: with a result, or as [TaskFails] and its kin
//
// The method test/params returns its params. [Quirks] lists the scripts of
// untidy servers that a client should cope with.
//
// Tools that were added, generated (tool_0000, tool_0001, ...) or given in
// [Script.Tools] behave like echo. A failure message expands $VARIABLE from the
// server's environment and ${header:Name} from the request, so that a test can
// make the server leak a secret.
//
// # Resources and prompts
//
// The resources are test://text, test://blob and any generated ones. The
// template is test://items/{id}. The prompt greeting takes a name.
// test://blobs, which is not listed, has two binary parts.
//
// # The journal
//
// With [Script.Journal] set, the server appends what happens to that file, and
// a test in any process reads it with [Journal.Count] or [Journal.Entries].
package testserver
