package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/jsonfile"
)

const serversKey = "mcpServers"

// reserved names always mean the catalog's service, whatever the settings say.
func reserved(id string) bool { return id == "linear" || id == "notion" }

// parsedServer is a settings entry, kept for as long as the file is unchanged.
type parsedServer struct {
	from   *jsonfile.Document
	server Server
	err    error
	// warning says what part of the entry is ignored, if any is.
	warning string
	// wiring is kept only if every plugin is built in, and so cannot change.
	wiring *wiring
}

// owns reports whether the entry is a server, and does not just narrow a service.
func (p *parsedServer) owns() bool { return p != nil && p.server.hasTransport() }

func (h *Host) settings() (*jsonfile.Document, error) {
	doc, err := h.store.Settings.Read()
	if err != nil {
		return nil, err
	}
	if len(doc.Keys(serversKey)) == 0 {
		if raw := string(doc.Get(serversKey)); raw != "" && raw != "{}" && raw != "null" {
			return nil, errorf(CodeInvalidSettings, "%s: %s must be a JSON object", h.store.Settings.Path, serversKey)
		}
	}
	return doc, nil
}

// parsed returns the settings entry of that id, or nil.
func (h *Host) parsed(doc *jsonfile.Document, id string) *parsedServer {
	cached, _ := h.servers.Load(id)
	p, _ := cached.(*parsedServer)
	if p == nil || p.from != doc {
		raw := doc.Get(serversKey, id)
		if raw == nil {
			return nil
		}
		p = h.parse(doc, id, raw)
		h.servers.Store(id, p)
	}
	if p.warning != "" {
		h.warn(p.warning)
	}
	return p
}

func (h *Host) parse(doc *jsonfile.Document, id string, raw []byte) *parsedServer {
	p := &parsedServer{from: doc}
	p.server, p.err = parseServer(raw)
	if reserved(id) {
		kept := map[string]any{}
		for key, value := range gjson.ParseBytes(raw).ForEach {
			if slices.Contains(narrowingFields[:], key.Str) {
				kept[key.Str] = value.Value()
			} else {
				p.warning = id + " is a reserved name: its entry can only set enabled, tool filters and timeouts, and the rest is ignored"
			}
		}
		p.server, p.err = parseServer(marshal(kept))
	} else if unknown := unknownFields(raw); p.err == nil && len(unknown) > 0 {
		p.warning = fmt.Sprintf("%s: ignoring unknown settings: %s", id, strings.Join(unknown, ", "))
	} else if p.err == nil && !p.owns() {
		for key := range gjson.ParseBytes(raw).ForEach {
			if !slices.Contains(narrowingFields[:], key.Str) {
				p.warning = fmt.Sprintf("%s: ignoring %s, as an entry with no url or command can only set enabled, tool filters and timeouts", id, key.Str)
			}
		}
	}
	if p.err == nil && p.owns() {
		if w, err := h.wireServer(&p.server); err == nil && !slices.ContainsFunc(w.bindings(), func(b *binding) bool { return !b.plugin.Builtin() }) {
			p.wiring = &w
		}
	}
	return p
}

func (h *Host) wireServer(s *Server) (wiring, error) {
	if err := s.validate(); err != nil {
		return wiring{plan: s.plan()}, err
	}
	return h.wire(s.plan(), s.ProtocolVersion, s.Options != nil || s.AuthOptions != nil || s.Type == stdioPlugin && s.URL != "")
}
