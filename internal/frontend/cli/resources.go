package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/yosida95/uritemplate/v3"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/secret"
	"github.com/prime-mcp/prime/internal/base/termtext"
	"github.com/prime-mcp/prime/internal/frontend/bridge"
)

func resourcesCommand() *command {
	return &command{
		name:     "resources",
		args:     "NAME",
		summary:  "List a connection's resources and resource templates",
		examples: []string{"prime mcp resources docs", "prime mcp resources docs --json | jq -r '.resources[].uri'"},
		flags:    serverFlags(),
		run:      onServer(runResources),
	}
}

func runResources(inv *invocation, server *server) error {
	resources, err := request(server, bridge.Resources, bridge.Params{})
	if err != nil {
		return err
	}
	templates, err := request(server, bridge.Templates, bridge.Params{})
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(fmt.Appendf(nil, `{"resources":%s,"resourceTemplates":%s}`, jsonArray(resources), jsonArray(templates)))
	}
	var rows [][]cell
	for _, raw := range slices.Concat(resources, templates) {
		r := gjson.ParseBytes(raw)
		rows = append(rows, []cell{
			{cmp.Or(r.Get("uri").Str, r.Get("uriTemplate").Str), sgrBold},
			{text: r.Get("mimeType").Str},
			{text: firstSentence(cmp.Or(r.Get("description").Str, r.Get("title").Str, r.Get("name").Str))},
		})
	}
	inv.out.table([]string{"URI", "TYPE", "DESCRIPTION"}, rows)
	if len(rows) == 0 {
		inv.notes.notef("%s offers no resources.", server.id)
	}
	return nil
}

func readCommand() *command {
	return &command{
		name:    "read",
		args:    "NAME URI [KEY=VALUE]...",
		summary: "Read a resource",
		details: "KEY=VALUE fills in a URI template. A pipe or --output gets the resource's exact bytes. " +
			"On a terminal, prime saves binary content to a file and names the file on stderr.",
		examples: []string{"prime mcp read docs file:///guide.md", "prime mcp read db 'db://tables/{name}' name=users", "prime mcp read docs file:///logo.png > logo.png"},
		flags:    serverFlags(outputFlag()),
		run:      runRead,
	}
}

func runRead(inv *invocation) error {
	values, err := readTexts(inv.ctx, inv.args[2:])
	if err != nil {
		return err
	}
	uri, err := expandURI(inv.args[1], values)
	if err != nil {
		return usagef("%v", err)
	}
	delivery, err := newDelivery(inv, "resource")
	if err != nil {
		return err
	}
	server, err := inv.connector.open(inv.args[0])
	if err != nil {
		return err
	}
	result, err := request(server, bridge.Read, bridge.Params{URI: uri})
	if e := withCode(err, host.CodeRPC); e != nil {
		e.Message = fmt.Sprintf("%s\n  It was asked for %s", e.Message, withoutSecrets(uri))
		e.Hint = cmp.Or(e.Hint, runHint(server.command("resources"), "see what it offers"))
	}
	if err != nil {
		return err
	}
	if inv.out.json {
		return delivery.json(result)
	}
	return delivery.resources(result)
}

func withoutSecrets(uri string) string { return termtext.Line(secret.HideURL(uri)) }

// expandURI fills in an RFC 6570 template. Only a query's variables may be left out.
func expandURI(uri string, values map[string]string) (string, error) {
	template, err := uritemplate.New(uri)
	if err != nil && len(values) == 0 {
		return uri, nil // It is not a template, but the server may know it as a URI.
	} else if err != nil {
		return "", errors.New("the URI is not a valid template, so it takes no values")
	}
	filled := uritemplate.Values{}
	for name, value := range values {
		if !slices.Contains(template.Varnames(), name) {
			return "", errors.New("the URI has no {" + name + "}")
		}
		filled.Set(name, uritemplate.String(value))
	}
	if len(template.Varnames()) == 0 {
		return uri, nil
	}
	path, _, _ := strings.Cut(strings.ReplaceAll(uri, "{&", "{?"), "{?")
	if required, err := uritemplate.New(path); err == nil {
		for _, name := range required.Varnames() {
			if _, ok := values[name]; !ok {
				return "", errors.New("the URI is a template, and needs " + name + "=VALUE")
			}
		}
	}
	return template.Expand(filled)
}
