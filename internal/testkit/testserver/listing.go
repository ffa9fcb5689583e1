package testserver

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// AddTool adds a tool that behaves like echo, or replaces the definition of the
// tool with that name, and tells the clients that listen.
func (s *Server) AddTool(definition string) {
	s.define(definition)
	s.announceChange()
}

func (s *Server) define(definition string) {
	name := gjson.Get(definition, "name").Str
	s.mu.Lock()
	defer s.mu.Unlock()
	if i, ok := s.toolIndex[name]; ok {
		s.tools = slices.Clone(s.tools) // a listing may be reading the old one
		s.tools[i] = definition
		return
	}
	s.toolIndex[name] = len(s.tools)
	s.tools = append(s.tools, definition)
}

func (s *Server) definition(name string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, ok := s.toolIndex[name]
	if !ok {
		return "", false
	}
	return s.tools[i], true
}

// Tool returns the definition of a tool that takes any arguments.
func Tool(name, description string) string { return toolWith(name, description, "") }

func toolWith(name, description, properties string) string {
	return `{"name":` + encode(name) + `,"description":` + encode(description) +
		`,"inputSchema":{"type":"object","properties":{` + properties + `},"additionalProperties":true}}`
}

func (s *Server) listTools(c *call) {
	s.mu.Lock()
	tools, first := s.tools, !s.listed
	s.listed = true
	s.mu.Unlock()
	if name := s.script.ChangeDuringListing; first && name != "" {
		s.AddTool(Tool(name, "Added during a listing."))
	}
	s.page(c, "tools", tools)
}

func (s *Server) page(c *call, key string, items []string) {
	size := cmp.Or(s.script.PageSize, len(items))
	cursor := c.params.Get("cursor")
	number, _ := strconv.Atoi(strings.TrimPrefix(cursor.Str, "page-"))
	if s.script.Paging == PagingEmptyCursor && cursor.Exists() && cursor.Str == "" {
		number = 1
	}
	next, more := fmt.Sprint("page-", number+1), (number+1)*size < len(items)
	switch s.script.Paging {
	case PagingRepeats:
		number, next, more = 0, "page-again", true
	case PagingCycles:
		next, more = fmt.Sprint("page-", number%2+1), true
	case PagingEndless:
		more = true
	case PagingEmptyCursor:
		if number == 0 {
			next = ""
		}
	case PagingEmptyEnd:
		if !more {
			next, more = "", true
		}
	}
	start := min(max(number*size, 0), len(items))
	result := `{"` + key + `":[` + strings.Join(items[start:min(start+size, len(items))], ",") + `]`
	if more {
		result += `,"nextCursor":` + encode(next)
	}
	c.replyCacheable(result + "}")
}

// withGenerated appends the script's made-up items, each format given its number.
func (s *Server) withGenerated(format string, items ...string) []string {
	for i := range s.script.Generated {
		items = append(items, fmt.Sprintf(format, i))
	}
	return items
}

func (s *Server) resources() []string {
	return s.withGenerated(`{"uri":"test://items/%[1]d","name":"item_%04[1]d"}`,
		`{"uri":"test://text","name":"text","description":"A line of text.","mimeType":"text/plain"}`,
		`{"uri":"test://blob","name":"blob","description":"The bytes 0, 1, 2 and 255.","mimeType":"application/octet-stream"}`)
}

func (s *Server) templates() []string {
	return s.withGenerated(`{"uriTemplate":"test://items/%[1]d/{part}","name":"template_%04[1]d"}`,
		`{"uriTemplate":"test://items/{id}","name":"item","description":"An item by its id."}`)
}

func (s *Server) prompts() []string {
	return s.withGenerated(`{"name":"prompt_%04d"}`,
		`{"name":"greeting","description":"Greets someone.","arguments":[{"name":"name","required":true}]}`)
}

func readResource(c *call) {
	uri := c.params.Get("uri")
	var body string
	switch id, isItem := strings.CutPrefix(uri.Str, "test://items/"); {
	case isItem:
		body = `"mimeType":"text/plain","text":` + encode("item "+id)
	case uri.Str == "test://text":
		body = `"mimeType":"text/plain","text":"hello from a resource"`
	case uri.Str == "test://blob":
		body = `"mimeType":"application/octet-stream","blob":"AAEC/w=="`
	case uri.Str == "test://blobs":
		body = `"blob":"AAEC"},{"uri":"test://blobs","blob":"/w=="`
	case c.modern():
		c.fail(codeInvalidParams, "Resource not found")
		return
	default:
		c.fail(-32002, "Resource not found")
		return
	}
	c.replyCacheable(`{"contents":[{"uri":` + uri.Raw + `,` + body + `}]}`)
}

func getPrompt(c *call) {
	text := c.params.Get("name").Str
	switch {
	case text == "greeting" && !c.arg("name").Exists():
		c.fail(codeInvalidParams, "Missing argument: name")
		return
	case text == "greeting":
		text = "Say hello to " + c.arg("name").Str + "."
	case !strings.HasPrefix(text, "prompt_"):
		c.fail(codeInvalidParams, "Unknown prompt: "+text)
		return
	}
	c.reply(`{"messages":[{"role":"user","content":{"type":"text","text":` + encode(text) + `}}]}`)
}
