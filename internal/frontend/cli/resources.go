package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	urfave "github.com/urfave/cli/v2"
	"github.com/yosida95/uritemplate/v3"
)

func resourcesCommand() *command {
	return &command{
		name:     "resources",
		args:     "NAME",
		summary:  "List a connection's resources and resource templates",
		examples: []string{"prime mcp resources docs", "prime mcp resources docs --json | jq -r '.resources[].uri'"},
		run:      runResources,
	}
}

func runResources(inv *invocation) error {
	servers := inv.connector.servers()
	id := inv.args[0]
	resources, err := await(inv.status, "Asking "+id, func() ([]json.RawMessage, error) { return servers.Resources(inv.ctx, id) })
	if err != nil {
		return err
	}
	templates, err := await(inv.status, "Asking "+id, func() ([]json.RawMessage, error) { return servers.ResourceTemplates(inv.ctx, id) })
	if err != nil {
		return err
	}
	if inv.out.json {
		return inv.out.printRaw(slices.Concat([]byte(`{"resources":`), jsonArray(resources), []byte(`,"resourceTemplates":`), jsonArray(templates), []byte("}")))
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
	if inv.out.table([]string{"URI", "TYPE", "DESCRIPTION"}, rows); len(rows) == 0 {
		inv.notes.notef("%s offers no resources.", id)
	}
	return nil
}

func readCommand() *command {
	return &command{
		name:    "read",
		args:    "NAME URI [KEY=VALUE]...",
		summary: "Read a resource",
		details: "KEY=VALUE fills in a URI template. A pipe or --output gets the resource's exact bytes. " +
			"Binary content that cannot go there is saved to a file, which is named on stderr.",
		examples: []string{"prime mcp read docs file:///guide.md", "prime mcp read db 'db://tables/{name}' name=users", "prime mcp read docs file:///logo.png > logo.png"},
		flags:    []urfave.Flag{outputFlag()},
		run:      runRead,
	}
}

func runRead(inv *invocation) error {
	values, err := (&argumentReader{ctx: inv.ctx}).readTexts(inv.args[2:])
	if err != nil {
		return err
	}
	id := inv.args[0]
	uri, err := expandURI(inv.args[1], values)
	if err != nil {
		return inv.path.usageError("%v", err)
	}
	file, err := inv.delivery.openOutput(inv.flags.String("output"))
	if err != nil {
		return err
	}
	servers := inv.connector.servers()
	result, err := await(inv.status, "Reading from "+id, func() (json.RawMessage, error) {
		return servers.ReadResource(inv.ctx, id, uri, inv.connector.callOptions())
	})
	if err != nil {
		hintRPC(err, "see what it offers", "resources", id)
		return err
	}
	if inv.out.json {
		return inv.delivery.deliverJSON(file, result)
	}
	return inv.delivery.printContents(file, result)
}

func (d *delivery) printContents(file *outputFile, result json.RawMessage) (failure error) {
	resources := gjson.GetBytes(result, "contents").Array()
	if len(resources) == 1 && (file != nil || !d.out.tty) {
		return d.deliver(file, resourceContent(resources[0]).data)
	}
	var texts []string
	for _, resource := range resources {
		if c := resourceContent(resource); c.binary {
			failure = cmp.Or(failure, d.save("resource", c))
		} else {
			texts = append(texts, string(c.data))
		}
	}
	if file != nil && texts == nil {
		return cmp.Or(d.deliverJSON(file, result), failure)
	}
	return cmp.Or(d.deliverText(file, strings.Join(texts, "\n")), failure)
}

// expandURI fills in an RFC 6570 template. Only a query's variables may be left out.
func expandURI(uri string, values map[string]string) (string, error) {
	template, err := uritemplate.New(uri)
	if err != nil && len(values) == 0 {
		return uri, nil // No template, but it may well be a server's URI.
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
