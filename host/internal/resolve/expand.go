package resolve

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/internal/base/placeholder"
	"github.com/prime-mcp/prime/internal/base/plainjson"
)

// Expand marks the parts of an entry that the settings write as {"expand": …}.
// Their ${NAME}s are filled in only as a connection opens, so no record, fingerprint
// or display holds a value.
type Expand struct {
	URL bool
	// Args are indexes into the entry's Args, in order.
	Args []int
}

// MarkTemplates marks the URL and each argument that has a ${ in it.
func (e *Entry) MarkTemplates() {
	e.Expand = Expand{URL: strings.Contains(e.URL, "${")}
	for i, arg := range e.Args {
		if strings.Contains(arg, "${") {
			e.Expand.Args = append(e.Expand.Args, i)
		}
	}
}

// Expands reports whether the entry has any template.
func (e *Entry) Expands() bool { return len(e.templates()) > 0 }

// templates returns the entry's templates by their places, such as "args[1]".
func (e *Entry) templates() map[string]string {
	all := map[string]string{}
	if e.Expand.URL && e.URL != "" {
		all["url"] = e.URL
	}
	for i, arg := range e.Args {
		if slices.Contains(e.Expand.Args, i) {
			all[fmt.Sprintf("args[%d]", i)] = arg
		}
	}
	for name, value := range e.Env {
		if value.Expand != "" {
			all["env."+name] = value.Expand
		}
	}
	return all
}

// TemplateVariables returns the variables in the entry's templates, sorted.
func (e *Entry) TemplateVariables() (names []string) {
	for _, text := range e.templates() {
		names = append(names, template(text).Variables()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// template is for text that validateTemplates has passed.
func template(text string) placeholder.Template {
	t, _ := placeholder.Parse(text)
	return t
}

func (e *Entry) validateTemplates() error {
	templates := e.templates()
	for _, place := range sortedKeys(templates) {
		if _, err := placeholder.Parse(templates[place]); err != nil {
			return fmt.Errorf("%s cannot be expanded: %w", place, err)
		}
	}
	if start, _, hasVariable := strings.Cut(templates["url"], "${"); hasVariable && !placeholder.PastHost(start) {
		return errors.New("a variable in the url must come after the host and a / or ?, so that its value cannot choose the server")
	}
	return nil
}

// FilledPlan returns the plan with its templates filled in, for the plugins alone.
func (t *Target) FilledPlan(values Values) Plan {
	plan, marks := t.Plan, t.Entry.Expand
	if !marks.URL && len(marks.Args) == 0 {
		return plan
	}
	url, args := plan.URL(), plan.Args()
	if marks.URL {
		url = template(url).FillURL(values)
	}
	for i, arg := range args {
		if slices.Contains(marks.Args, i) {
			args[i] = template(arg).Fill(values)
		}
	}
	plan.Transport.Options = mergeOptions(plan.Transport.Options, map[string]any{"url": url, "args": args})
	return plan
}

// A text is a string of the settings, or an {"expand": …} in its place.
type text struct {
	value   string
	expands bool
}

var errNotText = errors.New(`must be text in quotes, or {"expand": "text with ${VARIABLE}"}`)

func parseText(value gjson.Result) (text, error) {
	switch inner := value.Get("expand"); {
	case value.Type == gjson.String, value.Type == gjson.Null:
		return text{value: value.Str}, nil
	case value.IsObject() && len(value.Map()) == 1 && inner.Type == gjson.String:
		return text{inner.Str, true}, nil
	}
	return text{}, errNotText
}

func (e *Entry) parseEndpoint(url, args json.RawMessage) error {
	address, err := parseText(gjson.ParseBytes(url))
	if err != nil {
		return fmt.Errorf("url %w", err)
	}
	e.URL, e.Expand.URL = address.value, address.expands
	list := gjson.ParseBytes(args)
	if list.Type != gjson.Null && !list.IsArray() {
		return errors.New("args must be an array of strings")
	}
	for i, item := range list.Array() {
		arg, err := parseText(item)
		if err != nil {
			return fmt.Errorf("each of args %w", err)
		}
		e.Args = append(e.Args, arg.value)
		if arg.expands {
			e.Expand.Args = append(e.Expand.Args, i)
		}
	}
	return nil
}

// entryFields has Entry's fields without its methods.
type entryFields Entry

// UnmarshalJSON reads an entry of the settings.
func (e *Entry) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		*e, err = ParseEntry(data)
	}
	return err
}

// MarshalJSON writes the entry as the settings have it.
func (e Entry) MarshalJSON() ([]byte, error) {
	data, err := plainjson.Marshal(entryFields(e))
	wrap := func(path string) {
		if value := gjson.GetBytes(data, path); value.Exists() {
			end := value.Index + len(value.Raw)
			data = slices.Concat(data[:value.Index], []byte(`{"expand":`+value.Raw+`}`), data[end:])
		}
	}
	if e.Expand.URL {
		wrap("url")
	}
	for _, i := range e.Expand.Args {
		wrap(fmt.Sprint("args.", i))
	}
	return data, err
}
