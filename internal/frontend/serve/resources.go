package serve

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/yosida95/uritemplate/v3"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/rawjson"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

// Resources keep their URIs, because results link to them and pass unchanged.
// prime://CONNECTION/URI names a resource of one connection, and is what the lists
// show where two connections have the same URI.
const qualifiedScheme = "prime://"

func qualify(connection, uri string) string { return qualifiedScheme + connection + "/" + uri }

func (c *caller) listResources(ctx context.Context) json.RawMessage {
	return listResult(resourceList, withDistinctURIs(c.freshOffers(ctx, bridge.Resources), "uri"))
}

func (c *caller) listTemplates(ctx context.Context) json.RawMessage {
	return listResult("resourceTemplates", withDistinctURIs(c.freshOffers(ctx, bridge.Templates), "uriTemplate"))
}

func withDistinctURIs(offers []offer, key string) []json.RawMessage {
	counts := make(map[string]int, len(offers))
	for _, o := range offers {
		counts[rawjson.View(o.item).Get(key).Str]++
	}
	items := make([]json.RawMessage, len(offers))
	for i, o := range offers {
		uri := rawjson.View(o.item).Get(key).Str
		if counts[uri] > 1 || strings.HasPrefix(uri, qualifiedScheme) {
			uri = qualify(o.connection, uri)
		}
		items[i] = offerDefinition(o.item, key, uri)
	}
	return items
}

func (c *caller) readResource(ctx context.Context, r *request) (json.RawMessage, error) {
	return c.relay(ctx, r, func(ctx context.Context, opts host.CallOptions) (json.RawMessage, error) {
		connection, uri, err := c.openResource(ctx, r.param("uri").Str)
		if err != nil {
			return nil, err
		}
		return c.request(ctx, opts, connection, r.method, "uri", plainjson.Quote(uri))
	})
}

// openResource finds the connection and URI behind a served one, and admits the connection.
func (c *caller) openResource(ctx context.Context, served string) (connection, uri string, err error) {
	if c.opts.Bare {
		return c.bareID(), served, c.follow(ctx, c.bareID())
	}
	if connection, uri, err = c.resolveResource(ctx, served); err != nil {
		return "", "", err
	}
	return connection, uri, c.directory.admit(ctx, connection)
}

// resolveResource finds the one connection that has a URI. It never guesses
// between two, and never shows a URI to a server to see whether it has it.
func (c *caller) resolveResource(ctx context.Context, served string) (connection, uri string, err error) {
	if rest, ok := strings.CutPrefix(served, qualifiedScheme); ok {
		connection, uri, _ = strings.Cut(rest, "/")
		return connection, uri, nil
	}
	owners := c.directory.settled(ctx).providers(resourceList)
	if known := c.knownOwners(served); len(owners) != 1 || len(known) > 0 {
		owners = known
	}
	if len(owners) == 0 {
		var fetches sync.WaitGroup
		fetches.Go(func() { c.offers.fresh(ctx, bridge.Resources) })
		fetches.Go(func() { c.offers.fresh(ctx, bridge.Templates) })
		fetches.Wait()
		owners = c.knownOwners(served)
	}

	switch len(owners) {
	case 0:
		return "", "", refusef(host.CodeNotFound, "no connection lists the resource %q; to ask one for it, read %s", served, qualify("CONNECTION", served))
	case 1:
		return owners[0], served, nil
	}
	choices := make([]string, len(owners))
	for i, id := range owners {
		choices[i] = qualify(id, served)
	}
	return "", "", refusef(host.CodeUsage, "several connections have the resource %q; read %s", served, strings.Join(choices, " or "))
}

// knownOwners returns the connections with the best claim to a URI.
func (c *caller) knownOwners(uri string) []string {
	listers := connectionsWith(c.offers.remembered(bridge.Resources), func(resource json.RawMessage) bool {
		return rawjson.View(resource).Get("uri").Str == uri
	})
	linkers := c.links.to(uri)
	// A link tells apart those who list a URI. It does not overrule them, nor they it.
	if len(linkers) == 1 && slices.Contains(listers, linkers[0]) {
		return linkers
	}
	if claimants := slices.Concat(listers, linkers); len(claimants) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(claimants)))
	}
	if apps := c.directory.recent().appsWithPage(uri); len(apps) > 0 {
		return apps
	}
	return connectionsWith(c.offers.remembered(bridge.Templates), func(item json.RawMessage) bool {
		text := rawjson.View(item).Get("uriTemplate").Str
		template, err := uritemplate.New(text)
		return text == uri || (err == nil && template.Regexp().MatchString(uri))
	})
}

func connectionsWith(offers []offer, matches func(json.RawMessage) bool) []string {
	var ids []string
	for _, o := range offers {
		if !slices.Contains(ids, o.connection) && matches(o.item) {
			ids = append(ids, o.connection)
		}
	}
	return ids
}
