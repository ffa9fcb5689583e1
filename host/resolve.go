package host

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/credential"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/store"
)

// resolve finds the connection of that id. A bad entry is still found, and has a problem.
func (h *Host) resolve(id string) (*target, error) {
	doc, err := h.settings()
	if err != nil {
		return nil, err
	}
	own := h.parsed(doc, id)
	if own.owns() {
		return h.serverTarget(id, id, own), nil
	}

	record, err := h.store.Record(id)
	if err != nil {
		return nil, err
	}
	serviceID := id
	if record != nil && !reserved(id) {
		serviceID = record.ServiceID
	}
	t, err := h.accountTarget(doc, id, serviceID, record)
	switch {
	case err != nil:
		return nil, err
	case t == nil && own == nil:
		return nil, errUnknown
	case t == nil:
		t = &target{id: id, serviceID: id, label: id, source: SourceUser, server: own.server}
		t.problem = h.badEntry(id, cmp.Or(own.err, errors.New("the entry needs a url or a command")))
	case own != nil:
		t.server.narrow(own.server)
		if own.err != nil {
			t.problem = h.badEntry(id, own.err)
		}
	}
	return t, nil
}

var errUnknown = errors.New("no such connection")

// find is resolve with an error fit for the caller.
func (h *Host) find(id string) (*target, error) {
	t, err := h.resolve(id)
	if !errors.Is(err, errUnknown) {
		return t, err
	}
	if id != "" {
		h.pool.Drop(id)
	}
	known, _ := h.connectionIDs()
	known = append(known, h.serviceIDs()...)
	return nil, errorf(CodeNotFound, "there is no connection %q", id).
		hint(`Run "%s" to see yours, or "%s" to find a service.`, command("list"), command("catalog")).suggest(id, known)
}

// accountTarget returns an account of a user's server or of a service, or nil.
func (h *Host) accountTarget(doc *jsonfile.Document, id, serviceID string, record *store.Record) (*target, error) {
	var t *target
	base := h.parsed(doc, serviceID)
	if base.owns() && !isBundledAccount(serviceID, record, base) {
		t = h.serverTarget(id, serviceID, base)
	} else {
		var err error
		if t, err = h.serviceTarget(id, serviceID, record); t == nil {
			return nil, err
		}
		if base != nil && !base.owns() && id != serviceID {
			t.server.narrow(base.server)
			if base.err != nil {
				t.problem = h.badEntry(serviceID, base.err)
			}
		}
	}
	if id != serviceID {
		// Accounts share tool filters and timeouts, but each has its own switch.
		t.label, t.server.Enabled = fmt.Sprintf("%s (%s)", t.label, id), nil
	}
	return t, nil
}

// isBundledAccount reports whether record is an account at the catalog's
// endpoint, which a user's server of that name somewhere else does not take over.
func isBundledAccount(serviceID string, record *store.Record, own *parsedServer) bool {
	entry, ok := catalog.Bundled(serviceID)
	return ok && record != nil && record.Endpoint == planOf(entry).url() && record.Endpoint != own.server.plan().url()
}

func (h *Host) serverTarget(id, serviceID string, p *parsedServer) *target {
	t := &target{id: id, serviceID: serviceID, label: serviceID, source: SourceUser, server: p.server}
	err := p.err
	if p.wiring != nil {
		t.wiring = *p.wiring
	} else if err == nil {
		t.wiring, err = h.wireServer(&p.server)
	} else {
		t.plan = p.server.plan()
	}
	if err != nil {
		t.problem = h.badEntry(serviceID, err)
		return t
	}
	// A login or a pasted token works without a word in the settings. A damaged
	// auth.json is no reason to fail a server that may need none.
	if t.canLogin() && t.auth == nil {
		if grant, _ := h.store.SharedSlot(id).Load(); grant.Endpoint() == t.endpoint {
			h.rewire(t, storedAuth(grant.Type()))
		}
	}
	h.attachVault(t)
	return t
}

// rewire gives t another auth plugin, if auth is not nil.
func (h *Host) rewire(t *target, auth *catalog.Binding) {
	if auth == nil {
		return
	}
	p := t.plan
	p.Auth = &catalog.Binding{Plugin: auth.Plugin, Options: mergeOptions(auth.Options, t.server.authOptions(auth.Plugin))}
	var err error
	if t.wiring, err = h.wire(p, t.server.ProtocolVersion, false); err != nil {
		t.problem = h.badEntry(t.id, err)
	}
}

func (h *Host) serviceTarget(id, serviceID string, record *store.Record) (*target, error) {
	grant, err := h.store.SharedSlot(id).Load()
	if err != nil {
		return nil, err
	}
	t := &target{id: id, serviceID: serviceID, source: SourceCatalog}
	// An account keeps the endpoint that it signed in to, even if the catalog
	// moves the service or drops it.
	pinned := record != nil && grant.Endpoint() == record.Endpoint && strings.HasPrefix(record.Endpoint, "http")
	p := plan{Transport: catalog.Binding{Plugin: httpPlugin}, Auth: storedAuth(grant.Type())}
	switch t.entry = h.service(serviceID); {
	case t.entry == nil && !pinned:
		return nil, nil
	case t.entry == nil:
		t.label = strings.TrimSuffix(record.Label, " ("+id+")")
	case t.entry.Setup == nil:
		t.label, p = t.entry.Label, planOf(t.entry)
	case p.Auth != nil && (pinned || grant.Endpoint() != "" && grant.Endpoint() == planOf(t.entry).url()):
		// Prime Agent did the setup, and stored what came of it.
		t.label = t.entry.Label
		p.Transport.Options = marshal(map[string]string{"url": grant.Endpoint()})
	default:
		t.label, t.plan, t.needsSetup = t.entry.Label, planOf(t.entry), true
		return t, nil
	}
	if pinned {
		p.Transport.Options = mergeOptions(p.Transport.Options, map[string]any{"url": record.Endpoint})
	}
	if t.wiring, err = h.wire(p, "", t.entry != nil && t.entry.Local); err != nil {
		t.problem = errorf(CodeInvalidSettings, "%s: %v", id, err).hint("%s", classify(err).Hint)
		return t, nil
	}
	h.attachVault(t)
	return t, nil
}

func (h *Host) attachVault(t *target) {
	if t.auth == nil || t.problem != nil {
		return
	}
	t.vault = &credential.Vault{Store: h.store, Slot: h.store.SharedSlot(t.id), ID: t.id, Endpoint: t.endpoint, AdoptsUnbound: reserved(t.id)}
	t.vault.Proof = func(grant store.Grant) string { return t.proofOf(h.caller, grant) }
	if !t.auth.plugin.Builtin() {
		t.vault.Slot = h.store.PluginSlot(t.id, t.auth.plugin.Name)
	}
	t.grant, t.problem = t.vault.Slot.Load()
}

func (h *Host) badEntry(id string, cause error) *Error {
	return errorf(CodeInvalidSettings, "%s: %v", id, cause).
		hint("%s", cmp.Or(classify(cause).Hint, fmt.Sprintf(`Mend the entry in %s, or run "%s".`, h.store.Settings.Path, command("remove", id))))
}
