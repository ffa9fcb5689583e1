// Package edit changes the user's settings, and forgets what a change outdates.
// Each edit rewrites its own members and no other byte.
package edit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/jsonfile"
	"github.com/prime-mcp/prime/host/internal/primeagent"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/plainjson"
	"github.com/prime-mcp/prime/internal/base/program"
)

// An Editor edits one agent directory for one caller.
type Editor struct {
	*resolve.View
	// Close closes the open connections of an id.
	Close func(id string)
	// KeepRelative saves a relative cwd or argument without the caller's directory.
	KeepRelative bool
}

// An Addition is one server to add, and what came of it.
type Addition struct {
	Name string
	// Entry is replaced by its saved form.
	Entry resolve.Entry
	Notes []string
	Err   error

	endpoint string
	held     holding
}

// Add saves each sound addition, with one write. With dryRun it only checks them.
func (e Editor) Add(ctx context.Context, additions []*Addition, force, dryRun bool) error {
	holdings, err := e.holdings()
	if err != nil {
		return err
	}
	for _, a := range additions {
		a.Err = e.prepare(a, holdings)
	}
	doc, err := e.Settings()
	if err != nil {
		return err
	}
	if dryRun {
		admit(doc, additions, force)
		return nil
	}
	if !slices.ContainsFunc(additions, func(a *Addition) bool { return a.Err == nil }) {
		return nil
	}
	err = e.Store.Settings.Update(ctx, func(doc *jsonfile.Document) error {
		if e.Owner != "" {
			if err := store.Set(doc, e.Owner, resolve.ProjectKey); err != nil {
				return err
			}
		}
		names, values := admit(doc, additions, force)
		return doc.SetEach([]string{resolve.ServersKey}, names, values)
	})
	if err != nil {
		return err
	}
	for _, a := range additions {
		if a.Err == nil {
			var notes []string
			notes, a.Err = e.leaveEndpoint(ctx, a.Name, a.endpoint, a.held)
			a.Notes = append(a.Notes, notes...)
		}
	}
	return nil
}

func (e Editor) prepare(a *Addition, holdings *holdings) error {
	if err := checkName(a.Name); err != nil {
		return err
	}
	var err error
	if a.held, err = holdings.of(a.Name); err != nil {
		return err
	}
	if a.Entry, a.Notes, err = e.normalize(a.Entry); err != nil {
		return badInput(a.Name, err)
	}
	a.Entry.URL = a.held.spell(a.Entry.URL)
	wiring, err := e.Check(&a.Entry)
	if err != nil {
		return badInput(a.Name, err)
	}
	a.endpoint = wiring.Endpoint
	if why := e.User().WhyHidden(e.View, a.Name); why != "" && e.Owner == "" {
		a.Notes = append(a.Notes, fmt.Sprintf("%s cannot be seen from here: %s.", a.Name, why))
	}
	a.Notes = slices.Concat(a.Notes, secretNotes(&a.Entry), e.differences(a.Name, a.Entry))
	return nil
}

// differences says what an entry, once it is saved, means to Prime Agent.
func (e Editor) differences(id string, entry resolve.Entry) []string {
	return primeagent.Differences(e.View, id, new(primeagent.Written(id, entry)))
}

// OneOff checks an entry that is to be used once, and not saved.
func (e Editor) OneOff(name string, entry resolve.Entry) (resolve.Entry, error) {
	e.settle(&entry, &resolve.Entry{})
	if _, err := e.Check(&entry); err != nil {
		return entry, badInput(name, err)
	}
	return entry, nil
}

// admit fails the additions whose names are taken, and returns the rest as JSON.
func admit(doc *jsonfile.Document, additions []*Addition, force bool) (names []string, values []json.RawMessage) {
	added := map[string]bool{}
	for _, a := range additions {
		if a.Err != nil {
			continue
		}
		old := doc.Get(resolve.ServersKey, a.Name)
		value, err := plainjson.Marshal(primeagent.Written(a.Name, a.Entry))
		switch {
		case err != nil:
			a.Err = err
		case !force && (old != nil || added[a.Name]):
			a.Err = failure.New(failure.Usage, "%s already exists", a.Name).About(a.Name, failure.StepSettings).
				WithRemedy(failure.Replace, `Add --force to replace it, run "%s" to change it, or pick another name.`, program.Command("set", a.Name))
		case !force && a.held.account:
			a.Err = failure.New(failure.Usage, "%s already holds an account", a.Name).About(a.Name, failure.StepSettings).
				WithRemedy(failure.Replace, `Pick another name, run "%s" first, or add --force.`, program.Command("logout", a.Name))
		default:
			added[a.Name] = true
			names, values = append(names, a.Name), append(values, value)
			if dropped := droppedFields(gjson.ParseBytes(old), gjson.ParseBytes(resolve.Marshal(a.Entry)), ""); len(dropped) > 0 {
				a.Notes = append(a.Notes, fmt.Sprintf("The new entry drops these settings of the old one: %s.", strings.Join(dropped, ", ")))
			}
		}
	}
	return names, values
}

// droppedFields names the members of before that after lacks.
func droppedFields(before, after gjson.Result, prefix string) (dropped []string) {
	if !before.IsObject() || !after.IsObject() {
		return nil
	}
	kept := after.Map()
	for name, value := range before.ForEach {
		if now, ok := kept[name.Str]; ok {
			dropped = append(dropped, droppedFields(value, now, prefix+name.Str+".")...)
		} else {
			dropped = append(dropped, prefix+name.Str)
		}
	}
	return dropped
}

func checkName(name string) error {
	if resolve.Reserved(name) {
		return failure.New(failure.Usage, "%s is a reserved name", name).About(name, failure.StepSettings).
			WithRemedy(failure.Login, `Run "%s" to connect the service, or pick another name.`, program.Command("login", name))
	}
	return checkSpelling(name)
}

func checkSpelling(name string) error {
	const maxLength = 64
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || len(name) > maxLength || !strings.Contains(alphanumeric, name[:1]) || strings.Trim(name, alphanumeric+"_-") != "" {
		return failure.New(failure.Usage, "%q is not a valid name", name).
			WithHint("Use 1 to 64 letters, digits, _ or -, beginning with a letter or digit.")
	}
	return nil
}

// badInput makes a fault in an entry the caller's.
func badInput(name string, cause error) error {
	return failure.From(cause).WithCode(failure.Usage).In(name, failure.StepSettings)
}
