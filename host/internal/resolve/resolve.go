package resolve

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/prime-mcp/prime/host/internal/catalog"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
)

// ErrUnknown means that nothing has that id.
var ErrUnknown = errors.New("no such connection")

// Resolve finds the connection that the caller knows by that id: its project's or
// else the user's, as narrowed by its profile. A bad entry is still found: its
// [Target.State] says what is wrong.
func (v *View) Resolve(id string) (*Target, error) {
	profile := &Profile{}
	if !v.unscoped {
		var err error
		if profile, err = v.ActiveProfile(); err != nil {
			return nil, err
		}
	}
	home := v.HomeOf(id)
	if !profile.Shows(id) || (home.Owner != "" && !home.holds(id)) {
		return nil, ErrUnknown
	}
	t := &Target{View: home, ID: id, ServiceID: id, Label: id}
	if entry, ok := v.OneOff[id]; ok {
		t.OneOff = true
		t.useServer(&parsedEntry{Entry: entry})
	} else if err := t.useFiles(); err != nil {
		return nil, err
	}
	t.Policy.narrow(profile.EntryFor(id))
	t.Policy.profile = profile.Name
	t.complete()
	return t, nil
}

// WhyHidden says why the caller cannot see the connection of that id in home, or returns "".
func (v *View) WhyHidden(home *View, id string) string {
	profile, err := v.ActiveProfile()
	switch seen := v.HomeOf(id).Owner; {
	case home.IsOrphaned():
		return "its project has moved or gone"
	case seen != home.Owner && home.Owner == "":
		return "this project has its own"
	case seen != home.Owner:
		return "it belongs to another project"
	case err != nil:
		return "the profile cannot be used"
	case !profile.Shows(id):
		return "the profile " + profile.Name + " leaves it out"
	}
	return ""
}

// Find is Resolve with an error that is fit for the user.
func (v *View) Find(id string) (*Target, error) {
	t, err := v.Resolve(id)
	if !errors.Is(err, ErrUnknown) {
		return t, err
	}
	known, _ := v.VisibleIDs()
	known = append(known, v.serviceIDs()...)
	if profile, err := v.ActiveProfile(); err == nil {
		known = slices.DeleteFunc(known, func(id string) bool { return !profile.Shows(id) })
	}
	return nil, failure.New(failure.NotFound, "there is no connection %q", id).
		WithHint(`Run "%s" to see yours, or "%s" to find a service.`, program.Command("list"), program.Command("catalog")).
		Suggest(id, known)
}

// Usable is Find for a connection that an operation may go ahead on.
func (v *View) Usable(id string) (*Target, error) {
	t, err := v.Find(id)
	if err != nil {
		return nil, err
	}
	if obstacle := t.Obstacle(); obstacle != nil {
		return nil, obstacle
	}
	return t, nil
}

// VisibleIDs is [View.IDs] with those of the caller's project, and without those that its profile hides.
func (v *View) VisibleIDs() ([]string, error) {
	ids, err := v.IDs()
	if err != nil || v.unscoped {
		return ids, err
	}
	if project := v.ProjectView(); project != nil && v.Owner == "" {
		own, err := project.IDs()
		if err != nil {
			return nil, err
		}
		ids = slices.Compact(slices.Sorted(slices.Values(append(ids, own...))))
	}
	profile, err := v.ActiveProfile()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !profile.Shows(id) }), nil
}

// All returns the servers and accounts that the caller can see, by id.
func (v *View) All() ([]*Target, error) {
	ids, err := v.VisibleIDs()
	if err != nil {
		return nil, err
	}
	targets := make([]*Target, 0, len(ids))
	for _, id := range ids {
		t, err := v.Resolve(id)
		if errors.Is(err, ErrUnknown) {
			continue // Prime Agent's staged login, or what a removed server left.
		}
		if err != nil {
			return nil, err
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// useFiles makes t the user's server of its id, or else an account.
func (t *Target) useFiles() error {
	settings, err := t.View.parsedSettings()
	if err != nil {
		return err
	}
	own := t.View.entry(settings, t.ID)
	if own.isServer() {
		t.useServer(own)
		return nil
	}
	found, err := t.useAccount(settings)
	switch {
	case err != nil:
		return err
	case found:
		t.narrow(t.ID, own)
	case own == nil:
		return ErrUnknown
	default:
		t.Entry = own.Entry
		t.blameEntry(t.ID, cmp.Or(own.err, errIncomplete))
	}
	return nil
}

// useAccount makes t an account of a service, or a further account of a user's server.
func (t *Target) useAccount(settings *parsedSettings) (found bool, err error) {
	record, err := t.View.Files.Record(t.ID)
	if err != nil {
		return false, err
	}
	if record == nil || Reserved(t.ID) || record.ServiceID == t.ID {
		return t.useService(record)
	}

	t.ServiceID, t.Label = record.ServiceID, record.ServiceID
	first := t.View.entry(settings, t.ServiceID)
	if first.isServer() && !isBundledAccount(record, first) {
		t.useServer(first)
	} else if found, err := t.useService(record); !found {
		t.ServiceID, t.Label = t.ID, t.ID
		return false, err
	} else if !first.isServer() {
		t.narrow(t.ServiceID, first)
	}
	// Accounts share tool filters and timeouts, but each has its own switch.
	t.Label, t.Entry.Enabled = accountLabel(t.Label, t.ID), nil
	return true, nil
}

// isBundledAccount reports whether record is an account at the catalog's endpoint.
// A user's server of the same name at another address does not take it over.
func isBundledAccount(record *store.Record, server *parsedEntry) bool {
	service, ok := catalog.Bundled(record.ServiceID)
	return ok && record.Endpoint == PlanOf(service).URL() && record.Endpoint != server.Plan().URL()
}

func (t *Target) useServer(p *parsedEntry) {
	t.Entry = p.Entry
	t.Policy.narrow(p.Entry)
	err := p.err
	switch {
	case p.wiring != nil:
		t.Wiring = *p.wiring
	case err == nil:
		t.Wiring, err = t.View.wireEntry(&p.Entry)
	default:
		t.Plan = p.Plan()
	}
	t.blameEntry(t.ServiceID, err)

	// A login or a pasted token works without a word in the settings. A damaged
	// auth.json is no reason to fail a server that may need none.
	if t.CanLogin() && t.Auth == nil {
		grant, _ := t.View.Files.Grant(t.View.Store.SharedSlot(t.ID))
		if auth := authForGrant(grant.Type()); auth != nil && grant.Endpoint() == t.Endpoint {
			t.useAuth(auth)
		}
	}
}

func (t *Target) useService(record *store.Record) (found bool, err error) {
	grant, err := t.View.Files.Grant(t.View.Store.SharedSlot(t.ID))
	if err != nil {
		return false, err
	}
	// An account keeps the endpoint that it signed in to, even if the catalog
	// moves the service or drops it.
	pinned := record != nil && store.IsEndpoint(record.Endpoint, grant.Endpoint()) && strings.HasPrefix(record.Endpoint, "http")
	t.Service = t.View.Service(t.ServiceID)
	if t.Service == nil && !pinned {
		return false, nil
	}
	t.FromCatalog = true
	t.Plan = Plan{Transport: catalog.Binding{Plugin: HTTPPlugin}, Auth: authForGrant(grant.Type())}
	if t.Service == nil {
		t.Label = serviceLabel(record.Label, t.ID)
	} else if !t.planService(grant, pinned) {
		return true, nil
	}
	if pinned {
		t.Plan.Transport.Options = mergeOptions(t.Plan.Transport.Options, map[string]any{"url": grant.Endpoint()})
	}
	t.Wiring, err = t.View.wire(t.Plan, &Entry{}, t.Service != nil && t.Service.Local)
	if err != nil {
		e := failure.From(err).WithCode(failure.InvalidSettings)
		t.problem = e.In(t.ID, cmp.Or(e.Step, failure.StepSettings))
	}
	return true, nil
}

// planService takes the plan from the catalog, and reports whether it can be used as it is.
func (t *Target) planService(grant store.Grant, pinned bool) bool {
	t.Label, t.Entry.KeepAlive = t.Service.Label, t.Service.KeepAlive
	plan := PlanOf(t.Service)
	signedIn := t.Plan.Auth != nil && (pinned || (grant.Endpoint() != "" && grant.Endpoint() == plan.URL()))
	if t.Service.Setup != nil && signedIn {
		// Prime Agent did the setup, and stored what came of it.
		t.Plan.Transport.Options = Marshal(map[string]string{"url": grant.Endpoint()})
		return true
	}
	t.Plan = plan
	t.missingPlugin = t.View.MissingPlugin(t.Service)
	t.needsSetup = t.missingPlugin == nil && t.Service.Setup != nil
	return t.missingPlugin == nil && !t.needsSetup
}

// narrow applies the entry of that id, if there is one. It has no server of its own.
func (t *Target) narrow(id string, by *parsedEntry) {
	if by != nil {
		t.Entry.narrow(by.Entry)
		t.Policy.narrow(by.Entry)
		t.blameEntry(id, cmp.Or(by.err, by.validateSandbox()))
	}
}
