package failure

// A Code says what sort of failure an [Error] is, and so what to do about it.
type Code string

// The codes.
const (
	// Failed is anything that has no code of its own.
	Failed Code = "failed"
	// RPC is a JSON-RPC error from the server.
	RPC Code = "rpc_error"
	// Usage is a bad argument from the caller.
	Usage Code = "usage"
	// InvalidSettings is a bad entry, or a file that cannot be parsed.
	InvalidSettings Code = "invalid_settings"
	// NotFound is an unknown connection, tool, service or plugin.
	NotFound Code = "not_found"
	// Credentials is a credential that is missing or was rejected.
	Credentials Code = "credentials_unavailable"
	// Excluded is a tool that the user's settings leave out.
	Excluded Code = "tool_excluded"
	// ApprovalRequired is a call that waits for a person's yes. It has not run.
	ApprovalRequired Code = "approval_required"
	// Disabled is a connection that the user has switched off.
	Disabled Code = "disabled"
	// Tool is a result that the server flagged as an error.
	Tool Code = "tool_error"
	// Startup means that the server could not be started or reached. No call ran.
	Startup Code = "startup_failed"
	// Discovery means that there is no complete listing. No call ran.
	Discovery Code = "discovery_failed"
	// OutcomeUnknown means that the call was sent and may have run.
	OutcomeUnknown Code = "outcome_unknown"
	// Interrupted means that the caller's context was cancelled.
	Interrupted Code = "interrupted"
)

// A Step is a stage in the use of a connection.
type Step string

// The steps, in order.
const (
	StepSettings  Step = "settings"
	StepPlugins   Step = "plugins"
	StepVariables Step = "variables"
	StepSignIn    Step = "sign-in"
	// StepStart is starting or reaching the server, and the handshake.
	StepStart Step = "start"
	StepList  Step = "list"
	// StepRequest is a request that changes nothing at the server.
	StepRequest Step = "request"
	StepCall    Step = "call"
)

// A RemedyKind is the sort of action that would cure a failure.
type RemedyKind string

// The kinds of remedy.
const (
	// Login is for a person to connect the service.
	Login RemedyKind = "login"
	// SetVariables is to export or store the remedy's Variables.
	SetVariables RemedyKind = "set_variables"
	Enable       RemedyKind = "enable"
	// Setup is to add a server from the catalog's service.
	Setup         RemedyKind = "setup"
	InstallPlugin RemedyKind = "install_plugin"
	// RebuildPlugin is for a plugin that predates what was asked of it.
	RebuildPlugin RemedyKind = "rebuild_plugin"
	EditSettings  RemedyKind = "edit_settings"
	// Replace is for a name that is taken.
	Replace RemedyKind = "replace"
	// StoreSecret is to put a value in the secret store.
	StoreSecret  RemedyKind = "store_secret"
	FixArguments RemedyKind = "fix_arguments"
	RaiseTimeout RemedyKind = "raise_timeout"
	// CheckEffect is to find out whether the tool ran, before calling it again.
	CheckEffect RemedyKind = "check_effect"
	// Visit is for a person to open the remedy's URLs.
	Visit RemedyKind = "visit"
	// Approve and Review are for a person to say yes to a call, or to a server's changed tools.
	Approve RemedyKind = "approve"
	Review  RemedyKind = "review"
	// Doctor means that the cause is not known.
	Doctor RemedyKind = "doctor"
)
