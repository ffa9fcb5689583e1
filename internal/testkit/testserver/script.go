package testserver

import "encoding/json"

// A Script says how a server behaves. The zero value behaves well.
type Script struct {
	Era Era `json:",omitempty"`
	// Version is the revision that initialize settles on. By default it is the
	// one that the client offers.
	Version string `json:",omitempty"`
	// RefuseOtherVersions fails an initialize that offers anything but Version,
	// where a good server would negotiate down.
	RefuseOtherVersions bool `json:",omitempty"`
	// Probe is how a Legacy server treats server/discover.
	Probe Probe `json:",omitempty"`

	// IDLast puts a reply's id after its result, as the TypeScript SDK does.
	IDLast bool `json:",omitempty"`
	// Envelope is the frame of each result, with ${id} and ${result} filled in.
	Envelope string `json:",omitempty"`
	// AnswerNotices is a frame to send in answer to each notification.
	AnswerNotices string `json:",omitempty"`
	// Ignore lists methods that are never answered.
	Ignore []string `json:",omitempty"`
	// Results holds, by method, JSON to send in place of the real result.
	Results map[string]string `json:",omitempty"`
	// Errors holds, by method, the message of a JSON-RPC error to answer with.
	Errors map[string]string `json:",omitempty"`

	// Instructions go in the answer to the handshake.
	Instructions string `json:",omitempty"`
	// Logging declares that capability and adds the tool log.
	Logging bool `json:",omitempty"`
	// Tasks declares tasks in either era, and adds the tool job.
	Tasks bool `json:",omitempty"`

	// Tools are extra tool definitions, listed verbatim.
	Tools []string `json:",omitempty"`
	// NoStockTools leaves the stock tools out of the listing.
	NoStockTools bool `json:",omitempty"`
	// Generated is how many tools, resources, templates and prompts to make up.
	Generated int `json:",omitempty"`
	// PageSize is the length of a page in every listing. Zero means one page.
	PageSize int    `json:",omitempty"`
	Paging   Paging `json:",omitempty"`
	// TTLMs is the cache hint on listings.
	TTLMs int `json:",omitempty"`
	// NoNotices makes a server that neither offers nor sends change notices.
	NoNotices bool `json:",omitempty"`
	// ChangeDuringListing adds a tool of this name, with a notice, while the
	// first listing is being answered without it.
	ChangeDuringListing string `json:",omitempty"`

	Journal Journal `json:",omitempty"`
	Stdio   Stdio   `json:",omitzero"`
	HTTP    HTTP    `json:",omitzero"`
}

// JSON returns the script as the program takes it.
func (s Script) JSON() string { return encode(s) }

// An Era is a family of protocol revisions.
type Era string

// The eras. A server with none speaks both.
const (
	Legacy Era = "legacy" // 2025-11-25 and older
	Modern Era = "modern" // 2026-07-28
)

// A Probe is a way to mishandle server/discover. The default is error -32601.
// To drop it in silence, use [Script.Ignore].
type Probe string

// The ways to mishandle a probe.
const (
	ProbeInvalidParams Probe = "invalid-params" // error -32602
	ProbeNullID        Probe = "null-id"        // an error that names no request
	ProbeExits         Probe = "exits"
)

// Paging is a way to mishandle cursors.
type Paging string

// The ways to mishandle cursors.
const (
	PagingRepeats     Paging = "repeats"      // the same page and cursor for ever
	PagingCycles      Paging = "cycles"       // two cursors that lead to each other
	PagingEndless     Paging = "endless"      // fresh cursors for ever
	PagingEmptyCursor Paging = "empty-cursor" // "" is the cursor of page two
	PagingEmptyEnd    Paging = "empty-end"    // "" ends the list, and leads to page one
)

// What the write tool can do in place of replying, given as its argument then.
const (
	Drop        = "drop"         // reset the connection, or close stdout
	Crash       = "crash"        // exit
	Hang        = "hang"         // wait until cancelled
	Fail        = "fail"         // return a result with isError
	NullID      = "null-id"      // send an error that names no request
	EndStream   = "end-stream"   // HTTP: open an event stream and end it
	ResetStream = "reset-stream" // HTTP: open an event stream and reset it
	Resume      = "resume"       // HTTP: end the stream, and reply after Last-Event-ID
	NeverResume = "never-resume" // HTTP: send an event id, then end every stream
	// ResumeLate is Resume, but the first [EmptyPolls] polls bring nothing.
	ResumeLate = "resume-late"
)

// EmptyPolls is how many polls pass before [ResumeLate] replies.
const EmptyPolls = 6

// Stdio is how the server behaves as a process.
type Stdio struct {
	// Banner goes to stdout at start, and Noise before every message.
	Banner string `json:",omitempty"`
	Noise  string `json:",omitempty"`
	// Ending follows every message, in place of a newline.
	Ending *string `json:",omitempty"`
	// Stderr is printed at start, with $VARIABLE expanded.
	Stderr string `json:",omitempty"`
	// ExitCode, if not zero, ends the process right after that.
	ExitCode int `json:",omitempty"`
	// StderrFlood is how many bytes, with no newline, precede every message.
	StderrFlood int `json:",omitempty"`
	// StartDelayMs passes before the first read.
	StartDelayMs int `json:",omitempty"`
	// LingerMs passes between the end of input and a [CleanExit].
	LingerMs   int  `json:",omitempty"`
	IgnoreEOF  bool `json:",omitempty"`
	IgnoreTERM bool `json:",omitempty"`
	// StubbornChild starts a child that holds the server's pipes open and
	// ignores both the end of input and SIGTERM.
	StubbornChild bool `json:",omitempty"`
}

// HTTP is how the server behaves over HTTP.
type HTTP struct {
	// SSE sends every reply as an event stream. Otherwise a reply is plain JSON
	// unless another message has to precede it.
	SSE bool `json:",omitempty"`
	// ContentType labels every response that holds messages, whatever their form.
	ContentType string `json:",omitempty"`
	// Preamble begins every event stream.
	Preamble string `json:",omitempty"`
	// Event is the text of each event, with ${name} and ${data} filled in.
	Event string `json:",omitempty"`
	// HoldOpen leaves a response stream open after its reply.
	HoldOpen bool `json:",omitempty"`
	// ReplyOnStream answers each request after initialize with 202, and sends
	// its reply on the GET stream.
	ReplyOnStream bool `json:",omitempty"`
	// Sticky sets a cookie, as a load balancer would, and gives a request that
	// has a session but not the cookie a 404.
	Sticky bool `json:",omitempty"`
	// Sessionless issues no Mcp-Session-Id.
	Sessionless bool   `json:",omitempty"`
	Stream      Stream `json:",omitempty"`
	// Require lists header values without which a request gets a 401 that
	// quotes the values it had, and invites the client to try OAuth.
	Require map[string]string `json:",omitempty"`
	// UnknownSession answers a session id that is not live. The default is 404.
	UnknownSession Response `json:",omitzero"`
	// Faults are tried in order on every request.
	Faults []Fault `json:",omitempty"`
}

// A Stream is a way to mishandle the GET stream. To refuse it, use a [Fault].
type Stream string

// The ways to mishandle the GET stream.
const (
	StreamCloses    Stream = "closes"    // 200, and the end at once
	StreamPings     Stream = "pings"     // events that say nothing, then the end
	StreamWithholds Stream = "withholds" // not even response headers
)

// A Response is a canned HTTP answer. In its body, ${id} is the request's id
// and ${header:Name} one of its headers.
type Response struct {
	Status int               `json:",omitempty"`
	Header map[string]string `json:",omitempty"`
	Body   string            `json:",omitempty"`
}

// A Fault answers some requests with a canned response.
type Fault struct {
	// On is a JSON-RPC method, or "GET" or "DELETE". Empty matches everything.
	On string `json:",omitempty"`
	// Skip is how many matches pass first; Times is how many then fail, or zero
	// for all of them.
	Skip  int `json:",omitempty"`
	Times int `json:",omitempty"`
	// AfterRunning lets the request take effect first, as behind a gateway.
	AfterRunning bool `json:",omitempty"`
	Response
}

// A Report is the structured result of the report tool.
type Report struct {
	PID          int               `json:"pid"`
	ParentPID    int               `json:"parentPid"`
	Group        int               `json:"group"`
	Cwd          string            `json:"cwd"`
	Args         []string          `json:"args"`
	Env          map[string]string `json:"env,omitempty"`     // stdio only
	Headers      map[string]string `json:"headers,omitempty"` // by canonical name
	URL          string            `json:"url,omitempty"`     // path and query
	Session      string            `json:"session,omitempty"`
	Version      string            `json:"version"`
	Capabilities json.RawMessage   `json:"capabilities,omitempty"` // the client's
	RequestID    json.RawMessage   `json:"requestId"`
}
