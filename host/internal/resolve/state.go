package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/store"
	"github.com/prime-mcp/prime/internal/base/program"
	"github.com/prime-mcp/prime/internal/base/secret"
)

// Status is the state of a connection or a service.
type Status string

// The six states.
const (
	// NotConnected has no credential yet.
	NotConnected Status = "not_connected"
	// Pending is usable, but unreachable or not proved since it changed.
	Pending Status = "pending"
	// Connected has completed a handshake and a tool listing as it is now.
	Connected Status = "connected"
	// Broken has a credential that was rejected, is past refreshing or is
	// bound elsewhere, or else a bad entry.
	Broken Status = "error"
	// SetupRequired needs something that only the user can supply.
	SetupRequired Status = "setup_required"
	// Disabled was switched off.
	Disabled Status = "disabled"
)

// Label is the word for the state on a screen.
func (s Status) Label() string {
	switch s {
	case NotConnected:
		return "Connect"
	case Pending:
		return "Verifying"
	case Connected:
		return "Connected"
	case Broken:
		return "Reconnect"
	case SetupRequired:
		return "Requires setup"
	case Disabled:
		return "Disabled"
	}
	return ""
}

// A State says whether a connection can be used, and if not, what to do next.
type State struct {
	Status Status
	// Obstacle is why no operation may go ahead, or nil.
	Obstacle *failure.Error
	// Next is the user's next step, or nil if there is none. It is the obstacle
	// if there is one.
	Next *failure.Error
	// SetupHint says what is missing from the settings or the environment.
	SetupHint string

	LastError    string
	LoginPending bool
	// VerifiedAt and ToolCount are set while it is connected.
	VerifiedAt int64
	ToolCount  *int
}

// Usable reports whether a call has a chance of working.
func (s State) Usable() bool {
	return s.Obstacle == nil && (s.Status == Connected || s.Status == Pending)
}

// State is the one rule for a connection's status. It reads only files.
func (t *Target) State() (State, error) {
	record, err := t.View.Files.Record(t.ID)
	if err != nil {
		return State{}, err
	}
	state := t.checkSettings()
	if state.Obstacle == nil {
		state = t.checkRecord(record)
		state.Obstacle = t.checkLogin()
	}
	state.LoginPending = record != nil && record.AttemptID != ""
	state.Next = state.Obstacle
	if state.Next == nil && (state.Status == NotConnected || state.Status == Broken) {
		state.Next = t.AdviseOnCredential(failure.New(failure.Credentials, "it has no credential that works").In(t.ID, failure.StepSignIn))
	}
	return state, nil
}

// Obstacle is the part of [Target.State] that a call needs, which takes fewer files to find.
func (t *Target) Obstacle() *failure.Error {
	if obstacle := t.checkSettings().Obstacle; obstacle != nil {
		return obstacle
	}
	return t.checkLogin()
}

// checkSettings finds what would stop even a person from connecting. The first match wins.
func (t *Target) checkSettings() State {
	switch unset := t.unsetVariables(); {
	case t.Entry.Disabled():
		obstacle := failure.New(failure.Disabled, "%s is disabled", t.ID).About(t.ID, failure.StepSettings).Advise(failure.Enable)
		return State{Status: Disabled, Obstacle: obstacle}
	case t.problem != nil:
		return State{Status: Broken, Obstacle: t.problem, SetupHint: t.problem.Text()}
	case t.missingPlugin != nil:
		return State{Status: SetupRequired, Obstacle: t.missingPlugin.Failure(t.ID), SetupHint: t.missingPlugin.Hint()}
	case t.needsSetup:
		obstacle := failure.New(failure.Credentials, "%s requires setup: %s", t.ID, t.Service.Setup.Reason).About(t.ID, failure.StepSettings).
			WithRemedy(failure.Setup, "Run: %s", SetupCommand(t.Service))
		return State{Status: SetupRequired, Obstacle: obstacle, SetupHint: SetupHint(t.Service)}
	case slices.ContainsFunc(unset, secret.LooksLikeValue):
		obstacle := failure.From(valueForVariable("a setting that names a variable", "NAME")).In(t.ID, failure.StepSettings)
		return State{Status: Broken, Obstacle: obstacle, SetupHint: obstacle.Text()}
	case len(unset) == 1:
		return State{Status: NotConnected, Obstacle: t.unsetError(unset), SetupHint: "Set the environment variable " + unset[0] + "."}
	case len(unset) > 1:
		return State{Status: NotConnected, Obstacle: t.unsetError(unset), SetupHint: "Set the environment variables " + failure.List(unset) + "."}
	}
	return State{}
}

func (t *Target) unsetError(unset []string) *failure.Error {
	e := Unset(unset...).In(t.ID, failure.StepVariables)
	for _, name := range sortedKeys(t.Entry.Env) {
		// LOG_LEVEL=debug refers to a variable called debug, which is seldom what was meant.
		source := t.Entry.Env[name].Env
		if source != name && source == strings.ToLower(source) && slices.Contains(unset, source) {
			return e.WithRemedy(failure.EditSettings, `If %q is the value itself, run "%s". Otherwise set that variable.`,
				source, program.Command("set", t.ServiceID, "--env-value", name+"="+source))
		}
	}
	return e
}

// Unset is the error for variables that have no value.
func Unset(names ...string) *failure.Error {
	var stores, exports []string
	for _, name := range names {
		stores = append(stores, `"`+program.Command("secret", "set", name)+`"`)
		exports = append(exports, name+"=…")
	}
	e := failure.New(failure.Credentials, "the environment variable %s is unset or empty", names[0])
	if len(names) > 1 {
		e = failure.New(failure.Credentials, "the environment variables %s are unset or empty", failure.List(names))
	}
	return e.WithRemedy(failure.SetVariables, `Run %s, or "export %s" where prime runs.`, failure.List(stores), strings.Join(exports, " ")).
		WithVariables(names...)
}

// checkLogin says why a person has to connect the target first, or returns nil.
// A user's own server may go ahead with no login, since its plugin may need none.
func (t *Target) checkLogin() *failure.Error {
	var obstacle *failure.Error
	switch {
	case t.Grant() != nil:
		return nil
	case t.UsesLogin() && t.storedGrant != nil && !t.renewsItself():
		obstacle = failure.New(failure.Credentials, "the saved login does not say which server it is for")
		if endpoint := t.storedGrant.Endpoint(); endpoint != "" {
			obstacle = failure.New(failure.Credentials, "the saved login is for %s, but the server is now %s", DisplayURL(endpoint), DisplayURL(t.Endpoint))
		}
		obstacle = obstacle.In(t.ID, failure.StepSignIn)
	case t.FromCatalog && (t.UsesLogin() || !t.hasRecord()):
		obstacle = failure.New(failure.Credentials, "%s is not connected", t.ID).About(t.ID, failure.StepSignIn)
	default:
		return nil
	}
	return obstacle.Advise(failure.Login)
}

// checkRecord finds the status of a connection whose settings are sound. The first match wins.
func (t *Target) checkRecord(record *store.Record) State {
	grant := t.Grant()
	signingIn := record != nil && record.AttemptID != ""
	switch {
	case signingIn && grant == nil:
		return State{Status: Pending}
	case t.unattended() && grant == nil && !t.FromCatalog && !t.hasRecord():
		return State{Status: Pending}
	case t.UsesLogin() && t.storedGrant == nil:
		return State{Status: NotConnected}
	case t.UsesLogin() && grant == nil:
		return State{Status: Broken, LastError: LastErrorUnbound}
	case t.UsesLogin() && grant.Lapsed(record) && !t.renewsItself():
		return State{Status: Broken}
	case t.FromCatalog && grant == nil && !t.hasRecord():
		return State{Status: NotConnected}
	case !t.hasRecord() || signingIn:
		return State{Status: Pending}
	}

	// A record that is newer than our memo is Prime Agent's, and trusted.
	if memo := t.Memo(); memo.Describes(record) {
		record = memo.RecordOf(t.Proof(grant), record)
	}
	switch {
	case record == nil: // The settings or the credential have changed.
		return State{Status: Pending}
	case record.Status == string(Connected):
		return State{Status: Connected, VerifiedAt: record.VerifiedAt, ToolCount: record.ToolCount}
	case record.Status != string(Broken):
		return State{Status: Pending, LastError: record.LastError}
	case t.Anonymous():
		return State{Status: NotConnected, LastError: record.LastError}
	}
	return State{Status: Broken, LastError: record.LastError}
}

// hasRecord reports whether there is a record for the target's endpoint.
func (t *Target) hasRecord() bool {
	record, _ := t.View.Files.Record(t.ID)
	return record != nil && store.IsEndpoint(record.Endpoint, t.Endpoint)
}

// renewsItself reports whether the auth plugin can get a grant with no person.
func (t *Target) renewsItself() bool {
	return t.unattended() || gjson.GetBytes(t.Memo().Notes, "renewable").Bool()
}

// unattended reports whether the settings ask for an OAuth grant that has no login.
func (t *Target) unattended() bool {
	if !t.Plan.UsesOAuth() {
		return false
	}
	grant := gjson.GetBytes(t.Plan.Auth.Options, "grant").Str
	return grant == "client_credentials" || grant == "jwt_bearer"
}

// AdviseOnCredential adds to e how the user can supply a credential that works.
func (t *Target) AdviseOnCredential(e *failure.Error) *failure.Error {
	var variables []string
	for _, b := range t.Bindings() {
		for _, ref := range b.References {
			if b != t.Transport && !slices.Contains(variables, ref.Variable) {
				variables = append(variables, ref.Variable)
			}
		}
	}
	if t.Entry.Expand.URL {
		variables = append(variables, template(t.Endpoint).Variables()...)
	}
	advise := func(remedy failure.RemedyKind, format string, args ...any) *failure.Error {
		sentences := append([]string{e.Hint, fmt.Sprintf(format, args...)}, t.HiddenSecrets()...)
		return e.WithRemedy(remedy, "%s", strings.TrimSpace(strings.Join(sentences, " ")))
	}
	switch {
	case t.CanLogin() && !t.unattended():
		return advise(failure.Login, `Run "%s" to sign in.`, program.Command("login", t.ID))
	case len(variables) > 0:
		return advise(failure.SetVariables, "Set %s to a credential that the server accepts.", failure.List(variables)).WithVariables(variables...)
	case t.OneOff:
		return advise(failure.EditSettings, `Save it with "%s", and then sign in or give it a key.`, program.Command("add", "NAME", "--url", "URL"))
	}
	return advise(failure.EditSettings, `Check its credential; "%s" shows how it is set up.`, program.Command("get", t.ID))
}
