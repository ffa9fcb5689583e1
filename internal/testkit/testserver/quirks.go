package testserver

import (
	"net/http"
	"slices"
)

// The transports on which a [Quirk] can show.
const (
	OverStdio = "stdio"
	OverHTTP  = "http" // streamable HTTP
	OverSSE   = "sse"  // the older HTTP+SSE
)

// A Quirk is an untidy server that still runs a call to its write tool.
type Quirk struct {
	Name       string
	Transports []string
	Script     Script
	// Then is the write tool's argument of that name.
	Then string
	// Unlistable is set if its list of tools never ends.
	Unlistable bool
}

// Quirks returns every quirk. The server of each is Legacy unless its script says otherwise.
func Quirks() []Quirk {
	quirks := slices.Concat(envelopeQuirks(), handshakeQuirks(), listingQuirks(), stdioQuirks(), eventQuirks(), httpQuirks())
	for i := range quirks {
		if quirks[i].Script.Era == "" {
			quirks[i].Script.Era = Legacy
		}
	}
	return quirks
}

func on(transports []string, quirks ...Quirk) []Quirk {
	for i := range quirks {
		quirks[i].Transports = transports
	}
	return quirks
}

func envelopeQuirks() []Quirk {
	envelope := func(name, frame string) Quirk { return Quirk{Name: name, Script: Script{Envelope: frame}} }
	const reply = `{"jsonrpc":"2.0","id":${id},"result":${result}}`
	const notice = `{"jsonrpc":"2.0","method":"notifications/vendor","params":{}}`
	return on([]string{OverStdio, OverHTTP, OverSSE},
		Quirk{Name: "none"},
		Quirk{Name: "id last", Script: Script{IDLast: true}},
		envelope("id as a string", `{"jsonrpc":"2.0","id":"${id}","result":${result}}`),
		envelope("id as a float", `{"jsonrpc":"2.0","id":${id}.0,"result":${result}}`),
		envelope("no version", `{"id":${id},"result":${result}}`),
		envelope("null error", `{"jsonrpc":"2.0","id":${id},"error":null,"result":${result}}`),
		envelope("unknown member", `{"jsonrpc":"2.0","id":${id},"result":${result},"tookMs":3}`),
		envelope("method in a reply", `{"jsonrpc":"2.0","id":${id},"method":"reply","result":${result}}`),
		envelope("pretty-printed", "{\n  \"jsonrpc\": \"2.0\",\n  \"id\": ${id},\n  \"result\": ${result}\n}"),
		envelope("two messages in a frame", notice+reply),
		Quirk{Name: "batch", Script: Script{Version: "2025-03-26", Envelope: "[" + reply + "," + notice + "]"}},
		Quirk{Name: "error for a notification", Script: Script{AnswerNotices: errorFrame("null", codeMethodNotFound, "Method not found", "")}},
		Quirk{Name: "result for a notification", Script: Script{AnswerNotices: `{"jsonrpc":"2.0","result":{}}`}},
		Quirk{Name: "resultType before its time", Script: Script{Results: map[string]string{
			"tools/list": `{"resultType":"list","tools":[` + Tool("write", "") + `]}`,
		}}},
	)
}

func handshakeQuirks() []Quirk {
	answer := func(name, result string) Quirk {
		return Quirk{Name: name, Script: Script{Results: map[string]string{"initialize": result}}}
	}
	const version, info = `"protocolVersion":"2025-06-18"`, `"serverInfo":` + serverInfo
	return on([]string{OverStdio, OverHTTP},
		Quirk{Name: "modern only", Script: Script{Era: Modern}},
		Quirk{Name: "first revision", Script: Script{Version: "2024-10-07"}},
		Quirk{Name: "unheard-of revision", Script: Script{Version: "2025-01-15"}},
		Quirk{Name: "refuses to negotiate", Script: Script{Version: "2025-03-26", RefuseOtherVersions: true}},
		Quirk{Name: "probe gets invalid params", Script: Script{Probe: ProbeInvalidParams}},
		Quirk{Name: "probe gets a null id", Script: Script{Probe: ProbeNullID}},
		Quirk{Name: "probe is fatal", Script: Script{Probe: ProbeExits}},
		Quirk{Name: "probe is ignored", Script: Script{Ignore: []string{"server/discover"}}},
		Quirk{Name: "log level is ignored", Script: Script{Logging: true, Ignore: []string{"logging/setLevel"}}},
		Quirk{Name: "log level is refused", Script: Script{Logging: true, Errors: map[string]string{"logging/setLevel": "no"}}},
		answer("no revision", `{"capabilities":{"tools":{}},`+info+`}`),
		answer("no server info", `{`+version+`,"capabilities":{"tools":{}}}`),
		answer("odd unused fields", `{`+version+`,"capabilities":{"tools":{"listChanged":"no"},"logging":true,"experimental":[]},`+
			`"serverInfo":{"name":"odd","version":1.0,"icons":"none"},"instructions":null}`),
	)
}

func listingQuirks() []Quirk {
	paging := func(name string, how Paging) Quirk {
		return Quirk{Name: name, Script: Script{PageSize: 10, Paging: how}, Unlistable: how != PagingEmptyCursor && how != PagingEmptyEnd}
	}
	return on([]string{OverStdio},
		paging("cursor repeats", PagingRepeats),
		paging("cursors cycle", PagingCycles),
		paging("cursors never end", PagingEndless),
		paging("empty cursor", PagingEmptyCursor),
		paging("empty cursor at the end", PagingEmptyEnd),
		Quirk{Name: "change during a listing", Script: Script{ChangeDuringListing: "new"}},
	)
}

func stdioQuirks() []Quirk {
	stdio := func(name string, behave Stdio) Quirk { return Quirk{Name: name, Script: Script{Stdio: behave}} }
	return on([]string{OverStdio},
		stdio("banner", Stdio{Banner: "Listening on stdio\n\n"}),
		stdio("banner with no newline", Stdio{Banner: "Starting... "}),
		stdio("byte-order mark", Stdio{Banner: "\uFEFF"}),
		stdio("terminal codes", Stdio{Noise: "\x1b[2J\x1b]0;title\a", Ending: new("\x1b[0m\n")}),
		stdio("progress bar", Stdio{Noise: "fetching: 50%\r"}),
		stdio("CRLF", Stdio{Ending: new("\r\n")}),
		stdio("no newline", Stdio{Ending: new("")}),
		stdio("JSON log", Stdio{Noise: `{"level":"error","id":1,"error":{"code":5}}` + "\n"}),
		stdio("log that quotes a reply", Stdio{Noise: "upstream said: " + errorFrame("1", codeInternal, "not for the client", "") + "\n"}),
		stdio("flood on stderr", Stdio{StderrFlood: 1 << 20}),
	)
}

func eventQuirks() []Quirk {
	events := func(name string, style HTTP) Quirk {
		style.SSE = true
		return Quirk{Name: name, Script: Script{HTTP: style}}
	}
	return on([]string{OverHTTP, OverSSE},
		events("events labelled as JSON", HTTP{ContentType: "application/json"}),
		events("odd spelling of the label", HTTP{ContentType: "Text/Event-Stream; charset=UTF-8"}),
		events("byte-order mark", HTTP{Preamble: "\uFEFF", Event: "data: ${data}\nevent: ${name}\n\n"}),
		events("bare CR", HTTP{Event: "event: ${name}\rdata: ${data}\r\r"}),
		events("CRLF and no spaces", HTTP{Event: "event:${name}\r\ndata:${data}\r\n\r\n"}),
		events("empty event name", HTTP{Event: "event:\ndata: ${data}\n\n"}),
		events("pings first", HTTP{Preamble: ": hello\n\nevent: ping\ndata: 1\n\ndata:\n\nretry: soon\n\n"}),
		events("no blank line", HTTP{Event: "data: ${data}\n", HoldOpen: true}),
		events("sticky cookie", HTTP{Sticky: true}),
	)
}

func httpQuirks() []Quirk {
	style := func(name string, style HTTP) Quirk { return Quirk{Name: name, Script: Script{HTTP: style}} }
	canned := func(name, method string, answer Response) Quirk {
		return style(name, HTTP{Faults: []Fault{{On: method, Response: answer}}})
	}
	return on([]string{OverHTTP},
		style("JSON labelled as events", HTTP{ContentType: "text/event-stream"}),
		style("JSON labelled as text", HTTP{ContentType: "text/plain"}),
		style("stream stays open", HTTP{SSE: true, HoldOpen: true}),
		style("reply on the GET stream", HTTP{ReplyOnStream: true}),
		style("no sessions", HTTP{Sessionless: true}),
		style("GET stream closes", HTTP{Stream: StreamCloses}),
		style("GET stream only pings", HTTP{Stream: StreamPings}),
		style("GET stream withholds headers", HTTP{Stream: StreamWithholds}),
		canned("GET is a bad request", http.MethodGet, Response{Status: http.StatusBadRequest}),
		canned("GET is a web page", http.MethodGet, Response{Header: map[string]string{"Content-Type": "text/html"}, Body: "<html>Welcome</html>"}),
		canned("DELETE fails", http.MethodDelete, Response{Status: http.StatusInternalServerError}),
		canned("notification gets null", "notifications/initialized", Response{Body: "null"}),
		canned("notification is refused", "notifications/initialized", Response{Status: http.StatusBadRequest}),
		canned("probe gets an empty result", "server/discover", Response{Body: resultFrame("${id}", "{}")}),
		canned("probe gets a receipt", "server/discover", Response{Status: http.StatusAccepted}),
		canned("probe is forbidden", "server/discover", Response{Status: http.StatusForbidden, Body: `{"error":"not on the list of methods"}`}),
		canned("probe is unauthorized", "server/discover", Response{Status: http.StatusUnauthorized}),
		style("reply in an event of another name", HTTP{SSE: true, Event: "event: response\ndata: ${data}\n\n"}),
		Quirk{Name: "reply after resuming", Then: Resume},
		Quirk{Name: "reply after empty polls", Then: ResumeLate},
	)
}
