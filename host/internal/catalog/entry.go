package catalog

import (
	"encoding/json"
	"strings"
)

// An Entry is one service. Entries are shared: callers must not modify them.
type Entry struct {
	ID          string   `json:"id"`
	Label       string   `json:"label"`
	Description string   `json:"description,omitempty"`
	Category    string   `json:"category,omitempty"`
	Publisher   string   `json:"publisher,omitempty"`
	DocsURL     string   `json:"docsUrl,omitempty"`
	Keywords    []string `json:"keywords,omitempty"`
	Aliases     []string `json:"aliases,omitempty"`
	Sources     []string `json:"sources,omitempty"` // the public catalogs that list it

	Transport Binding         `json:"transport"`
	Auth      *Binding        `json:"auth,omitempty"`    // nil when there is no sign-in
	Headers   json.RawMessage `json:"headers,omitempty"` // options of the headers plugin
	Setup     *Setup          `json:"setup,omitempty"`   // nil when ready to connect
	// KeepAlive marks a server whose state has to last from one command to the next.
	KeepAlive bool `json:"keepAlive,omitempty"`
	// Sandbox is what a local server needs, if its user asks for a sandbox.
	Sandbox *Sandbox `json:"sandbox,omitempty"`

	Verified bool   `json:"verified,omitempty"`
	Conflict string `json:"conflict,omitempty"` // how the sources disagree on the endpoint
	Note     string `json:"note,omitempty"`     // anything else worth knowing before connecting
	Local    bool   `json:"-"`                  // from a user's file
}

// A Binding names a plugin and its options, whose strings may hold {field}
// placeholders for the entry's [Setup].
type Binding struct {
	Plugin  string          `json:"plugin"`
	Options json.RawMessage `json:"options,omitempty"`
	// Source and SHA256 say where to get a plugin that is not built in.
	Source string `json:"source,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
}

// A Sandbox lists paths, which may hold {field} placeholders.
type Sandbox struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
}

// Setup is what a user has to supply before a service can be connected.
type Setup struct {
	Kind   string  `json:"kind"`
	Reason string  `json:"reason"` // what is missing, in one sentence
	Fields []Field `json:"fields,omitempty"`
}

// The kinds of [Setup].
const (
	DeveloperApp = "developer-app"
	APIKey       = "api-key"
	TenantURL    = "tenant-url"
	StdioAdapter = "stdio-adapter"
)

// A Field is one value that [Entry.Fill] takes.
type Field struct {
	ID       string `json:"id"`
	Label    string `json:"label"`
	Example  string `json:"example,omitempty"` // a suggested variable name or a placeholder
	Secret   bool   `json:"secret,omitempty"`  // the value is the name of a variable
	Optional bool   `json:"optional,omitempty"`
}

// Caution returns what a user should be told before connecting, or "" for a
// verified service.
func (e *Entry) Caution() string {
	if e.Verified {
		return ""
	}
	if e.Local {
		return "Unverified: this entry comes from your own catalog file."
	}
	sentences := []string{"Unverified: this endpoint comes from public catalogs and was never contacted."}
	if e.Transport.Plugin == stdioPlugin {
		sentences[0] = "Unverified: this command comes from public catalogs and was never run."
	}
	if len(e.Sources) == 1 {
		sentences = append(sentences, "Only one source lists it ("+e.Sources[0]+").")
	}
	if e.Conflict != "" {
		sentences = append(sentences, "Its sources disagree.", e.Conflict)
	}
	return strings.Join(sentences, " ")
}
