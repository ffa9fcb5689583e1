package importer

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host"
	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// convertText returns an argument, a URL or a value in env as it can be saved.
// That is a template if it needs a variable each time the server starts.
func (d *draft) convertText(text, field string) (saved string, isTemplate bool) {
	if slices.Contains(d.plainTexts, text) {
		return text, false
	}
	var t placeholder.Template
	add := func(p placeholder.Placeholder) {
		inHost := field == "url" && !placeholder.PastHost(t.String())
		t = append(t, d.convertPlaceholder(p, field, inHost))
	}
	if own, err := placeholder.Parse(text); err == nil && slices.Contains(d.templates, text) {
		for _, part := range own {
			t = append(t, placeholder.Part{Text: part.Text})
			if part.Variable != "" {
				add(placeholder.Placeholder{Text: "${" + part.Variable + "}", Name: part.Variable})
			}
		}
	} else {
		for _, p := range placeholder.All(text) {
			before, after, _ := strings.Cut(text, p.Text)
			t, text = append(t, placeholder.Part{Text: before}), after
			add(p)
		}
		t = append(t, placeholder.Part{Text: text})
	}
	if len(t.Variables()) == 0 {
		return t.Fill(nil), false
	}
	return t.String(), true
}

func (d *draft) convertPlaceholder(p placeholder.Placeholder, field string, inHost bool) placeholder.Part {
	_, unsettled := d.settle(p.Text, field)
	_, isPlace := d.place(p.Name)
	name := p.Name
	if strings.HasPrefix(name, "input:") && !inHost {
		name = secret.AsVariable(name)
	}
	isVariable := !isPlace && secret.IsVariableName(name) && !secret.LooksLikeValue(p.Name)
	switch {
	case len(unsettled) == 0 || !isVariable || (field == "args" && d.passes(p.Name)):
		return placeholder.Part{Text: d.expand(p.Text, field)}
	case inHost:
		return placeholder.Part{Text: d.presentHost(name)}
	case !d.hasTextSlot(name):
		d.want(slot{kind: textSlot, key: name, origin: field}, p.Text)
	}
	return placeholder.Part{Variable: name}
}

// presentHost returns the value of a variable that chooses the server, which no
// template may do. It may be a whole URL with a key, so the entry then needs consent.
func (d *draft) presentHost(name string) string {
	value := cmp.Or(d.ownValues[name], os.Getenv(name))
	if value == "" {
		d.refuse(fmt.Sprintf("its url has ${%s}, which is unset", name), "Export it, and import again with --store-secrets. Its value is then saved in the URL.")
		return "${" + name + "}"
	}
	d.secrets.Keep(value)
	d.fromEnvironment = true
	d.notef("The present value of %s is saved in url.", name)
	return value
}

func (d *draft) hasTextSlot(key string) bool {
	return slices.ContainsFunc(d.slots, func(s slot) bool { return s.kind == textSlot && s.key == key })
}

// moveSecrets gives a slot to each secret in the URL or the arguments.
func (d *draft) moveSecrets() {
	s := &d.server
	if strings.Contains(endpoint(s)+string(s.Options)+string(s.AuthOptions), secret.Redacted) {
		d.refuse("it has "+secret.Redacted+" where a secret was left out", "Put the secret back, and import it again with --store-secrets.")
	}
	var known []string
	for _, slot := range d.slots {
		if secret.IsName(slot.suffix()) && secret.IsDistinctive(slot.literal) && !strings.HasPrefix(slot.literal, "/") {
			known = append(known, slot.literal)
		}
	}
	d.secrets.Keep(known...)
	d.shownEndpoint = endpoint(d.redact(*s))

	s.MoveSecrets(func(value string) string {
		moved := slot{kind: textSlot, key: "SECRET", origin: "its " + d.endpointKind(), literal: value}
		for n := 2; d.hasTextSlot(moved.key); n++ {
			moved.key = fmt.Sprint("SECRET_", n)
		}
		if isExample(value) {
			moved.literal = ""
			d.notef("Its %s holds an example, and not a real value.", d.endpointKind())
		}
		d.slots, d.exposed = append(d.slots, moved), d.exposed || moved.literal != ""
		return moved.key
	}, known...)
	// What no variable can stand for is saved as written.
	d.exposed = d.exposed || d.fromEnvironment || endpoint(d.redact(*s)) != endpoint(s)
	if len(s.Expand.Args) > 0 {
		d.notef("prime fills in its arguments as it starts. Other users of this machine can see a program's arguments.")
	}
}

// renameVariable changes a variable in all the templates of s.
func renameVariable(s *host.Server, from, to string) {
	rename := func(text string) string {
		t, _ := placeholder.Parse(text) // It was written from a template.
		for i := range t {
			if t[i].Variable == from {
				t[i].Variable = to
			}
		}
		return t.String()
	}
	if s.Expand.URL {
		s.URL = rename(s.URL)
	}
	s.Args = slices.Clone(s.Args)
	for _, i := range s.Expand.Args {
		s.Args[i] = rename(s.Args[i])
	}
	for name, value := range s.Env {
		value.Expand = rename(value.Expand)
		s.Env[name] = value
	}
}

// unwrapTemplates reads prime's own {"expand": text} as other clients' plain text with placeholders.
func (d *draft) unwrapTemplates(f fields) {
	for _, name := range []string{"url", "args", "env"} {
		if strings.Contains(f.left[name].Raw, `"expand"`) {
			f.left[name] = gjson.Parse(d.unwrap(f.left[name], name != "env"))
		}
	}
}

func (d *draft) unwrap(value gjson.Result, mayBeTemplate bool) string {
	if text := value.Get("expand"); mayBeTemplate && text.Type == gjson.String {
		if strings.Contains(text.Str, "$${") {
			d.refuse("it has an expand with $${ in it", "Copy the entry into the settings by hand.")
		}
		return text.Raw
	}
	if value.Type != gjson.JSON {
		return value.Raw
	}
	var members []string
	for key, member := range value.ForEach {
		text := d.unwrap(member, true)
		if value.IsObject() {
			text = string(plainjson.Quote(key.Str)) + ":" + text
		}
		members = append(members, text)
	}
	return value.Raw[:1] + strings.Join(members, ",") + value.Raw[len(value.Raw)-1:]
}
