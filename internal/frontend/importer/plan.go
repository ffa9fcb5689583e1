package importer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/tilde"
)

// skipRefused sets aside the entries that the host would refuse, before they
// take a name that a sound one could have had.
func (p *Plan) skipRefused(ctx context.Context, h *host.Host) error {
	entries := p.Entries(New)
	var servers []host.NamedServer
	for _, e := range entries {
		variables := slices.Repeat([]string{"VARIABLE"}, len(e.draft.slots))
		servers = append(servers, host.NamedServer{Name: mend(e.Name), Server: e.draft.withVariables(variables)})
	}
	results, err := h.AddServers(ctx, servers, &host.AddOptions{DryRun: true, Force: true})
	for i, result := range results {
		e := entries[i]
		refusal, _ := errors.AsType[*host.Error](result.Err)
		wantsLogin := refusal != nil && refusal.Remedy != nil && refusal.Remedy.Kind == host.RemedyLogin
		switch {
		case wantsLogin && !isService(h, mend(e.Name), e.draft):
			e.reserved = true
			e.draft.notef("%s is a reserved name, so this server gets another.", mend(e.Name))
		case result.Err != nil:
			e.refuse(result.Err)
		}
	}
	return err
}

// isService reports whether d reaches the catalog's service, directly or through a proxy.
func isService(h *host.Host, id string, d *draft) bool {
	service, err := h.ServerFromService(id, nil)
	origin, _, _ := strings.Cut(strings.TrimPrefix(service.URL, "https://"), "/")
	return err == nil && strings.Contains(endpoint(&d.server), "://"+origin) && len(d.slots) == 0
}

func (e *Entry) refuse(err error) {
	reason, hint := err.Error(), ""
	if refusal, ok := errors.AsType[*host.Error](err); ok {
		reason, hint = refusal.Message, refusal.Hint
	}
	e.skip(e.draft.secrets.Text(reason), e.draft.secrets.Text(hint))
}

// assignNames gives each entry its name in prime, and finds the duplicates.
// An entry that lacks consent takes part, so that consent changes no name.
func (p *Plan) assignNames(taken map[string]int, findSaved func(*Entry) string) {
	var good, mended []*Entry // A name that needs mending must not take another's.
	for _, e := range p.Entries(New) {
		if e.reserved {
			taken[mend(e.Name)] = 1
		}
		if mend(e.Name) == e.Name {
			good = append(good, e)
		} else {
			mended = append(mended, e)
		}
	}
	holders := map[[2]string]*Entry{}
	for _, e := range slices.Concat(good, mended) {
		key := [2]string{mend(e.Name), e.draft.identity()}
		if holder := holders[key]; holder != nil {
			e.Name, e.Outcome, e.Reason = holder.Name, Duplicate, "the same as in "+tilde.Shorten(holder.draft.path)
			e.holder = holder
		} else if name := findSaved(e); name != "" {
			e.Name, e.isSaved, holders[key] = name, true, e
		} else {
			e.Name, holders[key] = freeName(key[0], e.draft.client, taken), e
		}
		if e.Name != e.draft.name {
			e.OriginalName = e.draft.name
		}
	}
}

// bindVariables leaves alone what prime already has, and gives the rest their variables.
func (p *part) bindVariables(ctx context.Context) error {
	b := p.binder
	saved, err := p.host.Servers()
	if err != nil {
		return err
	}
	// Someone who has added a skipped entry by hand need not be told to again.
	for _, e := range p.Entries(New, Skipped) {
		server, exists := saved[e.Name]
		switch {
		case exists:
			e.keep()
			b.complete(e, server)
		case e.needsConsent && e.Outcome == New:
			e.Outcome, e.Reason = Skipped, "its "+e.draft.endpointKind()+" holds what looks like a secret"
			if e.draft.fromEnvironment {
				e.Reason = "its URL takes the value of a variable, which may be a secret"
			}
			e.Hint = "With --store-secrets, a secret there goes to the secret store."
		case e.Outcome == New:
			b.withholdLoans(e, saved)
		}
	}
	for _, e := range p.Entries(New) {
		b.bind(ctx, e)
	}
	return nil
}

func (e *Entry) keep() {
	e.skip("prime already has this name, and keeps what it has", "")
	e.Outcome, e.Endpoint = Exists, ""
}

// add offers the entries to the host at once. An entry that the host refuses is
// skipped. An error is one that stopped them all.
func add(ctx context.Context, h *host.Host, entries []*Entry, opts *host.AddOptions) error {
	if len(entries) == 0 {
		return nil
	}
	var servers []host.NamedServer
	for _, e := range entries {
		servers = append(servers, host.NamedServer{Name: e.Name, Server: e.server})
	}
	results, err := h.AddServers(ctx, servers, opts)
	if err != nil {
		return err
	}
	for i, result := range results {
		e := entries[i]
		if result.Err != nil {
			e.refuse(result.Err)
			continue
		}
		e.Server, e.Notes = e.draft.redact(result.Server), slices.Concat(e.draft.notes, result.Notes)
		e.Endpoint = e.draft.shownEndpoint
		if !opts.DryRun {
			e.Outcome = Added
		}
	}
	return nil
}
