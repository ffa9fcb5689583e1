//go:build unix

// Command lockserver is an MCP server like a local database. It does one thing at
// a time, ignores cancellations, counts its calls, and needs a lock in its directory.
//
//	lockserver JOURNAL [ignored ...]
//
// Its tools are save and peek, which take ms and of which peek is read-only, touch,
// which creates path, and one named after its directory. Each returns a [report].
// It lists no tools while its directory has a file named "closed".
//
// The journal is one that testserver.Journal reads. Its events are started,
// locked-out, saving and saved, and their detail is the directory.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/system"
)

type report struct {
	Count    int    `json:"count"`
	PID      int    `json:"pid"`
	Dir      string `json:"dir"`
	Key      string `json:"key"`
	Filtered bool   `json:"filtered"`
	Failure  string `json:"failure"`
}

type server struct {
	report
	journal *os.File
}

func main() {
	journal, err := os.OpenFile(os.Args[1], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	dir, _ := os.Getwd()
	status, _ := os.ReadFile("/proc/self/status")
	s := &server{report{PID: os.Getpid(), Dir: dir, Key: os.Getenv("KEY"), Filtered: strings.Contains(string(status), "Seccomp:\t2")}, journal}
	lock, err := system.TryLock("db.lock")
	if err != nil {
		s.record("locked-out")
		log.Fatal("could not set lock: ", err)
	}
	defer lock.Release()
	s.record("started")

	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		if request := gjson.Parse(in.Text()); request.Get("id").Exists() {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.Get("id").Raw, s.answer(request))
		}
	}
	time.Sleep(100 * time.Millisecond) // It takes a moment to close its files.
}

func (s *server) record(event string) {
	_, _ = fmt.Fprintf(s.journal, `{"Event":%q,"Detail":%q,"PID":%d}`+"\n", event, s.Dir, s.PID)
}

func (s *server) answer(request gjson.Result) string {
	switch request.Get("method").Str {
	case "initialize":
		return `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"lockserver","version":"1"}}`
	case "tools/list":
		return `"result":{"tools":[` + s.tools() + `]}`
	case "tools/call":
		return s.call(request.Get("params.name").Str, request.Get("params.arguments"))
	}
	return `"error":{"code":-32601,"message":"method not found"}`
}

func (s *server) tools() string {
	if _, err := os.Stat("closed"); err == nil {
		return ""
	}
	var tools []string
	for _, name := range []string{"save", "peek", "touch", "in_" + filepath.Base(s.Dir)} {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":%t}}`, name, name == "peek"))
	}
	return strings.Join(tools, ",")
}

func (s *server) call(tool string, arguments gjson.Result) string {
	s.Count++
	r := s.report
	if tool == "save" {
		s.record("saving")
		defer s.record("saved")
	}
	time.Sleep(time.Duration(arguments.Get("ms").Int()) * time.Millisecond)
	if tool == "touch" {
		if err := os.WriteFile(arguments.Get("path").Str, nil, 0o600); err != nil {
			r.Failure = err.Error()
		}
	}
	content, _ := plainjson.Marshal(r) // It holds only strings and numbers.
	return fmt.Sprintf(`"result":{"content":[],"structuredContent":%s}`, content)
}
