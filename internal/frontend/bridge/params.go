package bridge

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/prime-mcp/prime/host"
)

// Params are the params of every method. Each method reads those that it knows.
type Params struct {
	Connection string          `json:"connection,omitempty"`
	Tool       string          `json:"tool,omitempty"`
	URI        string          `json:"uri,omitempty"`
	Name       string          `json:"name,omitempty"`
	File       string          `json:"file,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Brief      bool            `json:"brief,omitempty"`
	ForModels  bool            `json:"forModels,omitempty"`
	Cached     bool            `json:"cached,omitempty"`
	Wait       bool            `json:"wait,omitempty"`

	Query  string      `json:"query,omitempty"`
	Status host.Status `json:"status,omitempty"`
	Limit  int         `json:"limit,omitempty"`
	Cursor string      `json:"cursor,omitempty"`

	// Prime Agent's names for Connection and Status.
	Server           string      `json:"server,omitempty"`
	ConnectionStatus host.Status `json:"connectionStatus,omitempty"`

	requestOptions

	// The params of hello, caller and cancel.
	Protocol int           `json:"protocol,omitempty"`
	Caller   *callerChange `json:"caller,omitempty"`
	callerChange
	ID id `json:"id,omitempty"`
}

// requestOptions may go with any request. Most are [host.CallOptions] on the wire.
type requestOptions struct {
	Progress  bool        `json:"progress,omitempty"`
	Elicit    bool        `json:"elicit,omitempty"`
	Approve   bool        `json:"approve,omitempty"`
	TimeoutMs int64       `json:"timeoutMs,omitempty"`
	Unlisted  bool        `json:"unlisted,omitempty"`
	ReadOnly  bool        `json:"readOnly,omitempty"`
	Relay     *host.Relay `json:"relay,omitempty"`
	LastCall  time.Time   `json:"lastCall,omitzero"`
	Card      bool        `json:"card,omitempty"`
	Exact     bool        `json:"exact,omitempty"`
}

func (p *Params) stringArguments() (arguments map[string]string, err error) {
	if len(p.Arguments) > 0 {
		err = json.Unmarshal(p.Arguments, &arguments)
	}
	return arguments, err
}

// A need is something that a method requires of its params.
type need struct {
	// what completes the sentence "call needs".
	what string
	met  func(*Params) bool
}

var (
	connection = need{"params.connection", func(p *Params) bool { return p.Connection != "" }}
	tool       = need{"params.tool", func(p *Params) bool { return p.Tool != "" }}
	uri        = need{"params.uri", func(p *Params) bool { return p.URI != "" }}
	name       = need{"params.name", func(p *Params) bool { return p.Name != "" }}
	server     = need{"params.server", func(p *Params) bool { return p.Server != "" }}
	query      = need{"params.query", func(p *Params) bool { return strings.TrimSpace(p.Query) != "" }}

	objectArguments = need{"params.arguments to be a JSON object", func(p *Params) bool {
		arguments := bytes.TrimSpace(p.Arguments)
		return len(arguments) == 0 || arguments[0] == '{'
	}}
	stringArguments = need{"params.arguments to be an object of strings", func(p *Params) bool {
		_, err := p.stringArguments()
		return err == nil
	}}
)

type needs []need

// unmet describes the first need that p does not meet, or is empty.
func (all needs) unmet(p *Params) string {
	for _, need := range all {
		if !need.met(p) {
			return need.what
		}
	}
	return ""
}
