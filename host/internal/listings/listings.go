// Package listings stores each connection's last tool listing, so that search,
// completion and serve need start no server.
//
// A listing is a cache. It is written without a lock or a sync, and one that is
// damaged, or was made with other settings or another login, reads as missing.
// The file is JSON with one tool on each line, so it can be read without a parse.
package listings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/review"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/rank"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/base/system"
)

const folder = "listings"

// A Tool is a tool's name and its definition.
type Tool struct {
	Name       string
	Definition json.RawMessage
}

// Info is what a server says of itself in its handshake.
type Info struct {
	// ServerInfo is its name and version, and Capabilities what it offers, both as it sent them.
	ServerInfo      json.RawMessage `json:"serverInfo"`
	ProtocolVersion string          `json:"protocolVersion"`
	Capabilities    json.RawMessage `json:"capabilities"`
	// Instructions tell a model how to use the server. They have not been cleaned for a terminal.
	Instructions string `json:"instructions"`
}

// Under returns a copy of i, which may be nil, as policy lets it be seen.
func (i *Info) Under(policy *resolve.Policy) *Info {
	if i == nil {
		return nil
	}
	return &Info{slices.Clone(i.ServerInfo), i.ProtocolVersion, slices.Clone(i.Capabilities), policy.Instructions(i.Instructions)}
}

// A Listing is all of a server's tools, whatever the policy says. It does not change.
type Listing struct {
	// Info is nil if the transport plugin does not report the handshake.
	Info  *Info
	Tools []Tool

	prepare sync.Once
	toolSet *rank.ToolSet
}

// Allowed returns the tools that policy allows.
func (l *Listing) Allowed(policy *resolve.Policy) []Tool {
	allowed := make([]Tool, 0, len(l.Tools))
	for _, tool := range l.Tools {
		if policy.Allows(tool.Name, tool.Definition) {
			allowed = append(allowed, tool)
		}
	}
	return allowed
}

// Offer returns the listing as a review compares it.
func (l *Listing) Offer() review.Offer {
	offer := review.Offer{Instructions: cmp.Or(l.Info, &Info{}).Instructions, Tools: make(map[string]json.RawMessage, len(l.Tools))}
	for _, tool := range l.Tools {
		offer.Tools[tool.Name] = tool.Definition
	}
	return offer
}

// Names returns the names of tools.
func Names(tools []Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

// A Cache keeps the listings that it has read for as long as their files hold the
// same bytes. The zero value is ready, and safe for concurrent use.
type Cache struct {
	byID sync.Map // id to its *cached
}

type cached struct {
	key     string
	data    []byte
	listing *Listing
}

// Load returns the listing that belongs to t as it is now, or nil.
func (c *Cache) Load(t *resolve.Target) *Listing {
	if t.OneOff || t.Obstacle() != nil {
		return nil
	}
	if t.Policy.Pinned {
		// Until a live listing has been remembered, every tool would count as new.
		if baseline, _ := t.Policy.Baseline(); baseline == nil {
			return nil
		}
	}
	data, err := os.ReadFile(path(t))
	if err != nil {
		return nil
	}
	key := t.ListingKey(t.Grant())
	if last, ok := c.byID.Load(t.ID); ok && last.(*cached).key == key && bytes.Equal(last.(*cached).data, data) {
		return last.(*cached).listing
	}
	listing := decode(data, key)
	c.byID.Store(t.ID, &cached{key, data, listing})
	return listing
}

// Retain forgets the listings of all connections but those that keep accepts.
func (c *Cache) Retain(keep func(id string) bool) {
	for id := range c.byID.Range {
		if !keep(id.(string)) {
			c.byID.Delete(id)
		}
	}
}

// Save stores a listing that was made with grant. It must hold no secret.
func Save(t *resolve.Target, grant store.Grant, l *Listing) error {
	if t.OneOff {
		return nil
	}
	file, key := path(t), t.ListingKey(grant)
	data := encode(l, key)
	if stored, _ := os.ReadFile(file); bytes.Equal(stored, data) {
		return renew(file, l)
	}
	// A listing that ends after a logout or a removal should leave no file behind.
	if now, err := t.View.Quiet().Resolve(t.ID); err != nil || now.ListingKey(now.Grant()) != key {
		return nil
	}
	if err := system.MakePrivateDir(filepath.Dir(file)); err != nil {
		return err
	}
	if err := system.Replace(file, data, system.Private); err != nil {
		return err
	}
	return cmp.Or(renew(file, l), t.View.Store.PruneListings(t.ID))
}

// path gives a file of its own to each copy that may have other tools.
func path(t *resolve.Target) string { return t.View.Store.ListingPath(t.ID, t.CallerKey()) }

const (
	infoStart  = `"info":`
	toolsStart = `,"tools":[`
	end        = "]}\n"
)

func header(key string, body []byte) string {
	return fmt.Sprintf(`{"version":1,"key":%q,"crc32":"%08x",`, key, crc32.ChecksumIEEE(body))
}

func encode(l *Listing, key string) []byte {
	info, _ := json.Marshal(l.Info) // Its parts came as valid JSON.
	body := slices.Concat([]byte(infoStart), info, []byte(toolsStart+"\n"))
	for i, tool := range l.Tools {
		// In valid JSON a line break is only ever white space.
		body = append(body, bytes.ReplaceAll(tool.Definition, []byte("\n"), []byte(" "))...)
		if i < len(l.Tools)-1 {
			body = append(body, ',')
		}
		body = append(body, '\n')
	}
	body = append(body, end...)
	return slices.Concat([]byte(header(key, body)+"\n"), body)
}

func decode(data []byte, key string) *Listing {
	first, body, _ := bytes.Cut(data, []byte("\n"))
	if string(first) != header(key, body) {
		return nil
	}
	info, tools, _ := bytes.Cut(bytes.TrimSuffix(body, []byte(end)), []byte(toolsStart+"\n"))
	var l Listing
	if json.Unmarshal(bytes.TrimPrefix(info, []byte(infoStart)), &l.Info) != nil {
		return nil
	}
	for line := range bytes.Lines(tools) {
		definition := slices.Clip(bytes.TrimRight(line, ",\n"))
		l.Tools = append(l.Tools, Tool{rawjson.View(definition).Get("name").Str, definition})
	}
	return &l
}
