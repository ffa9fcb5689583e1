package host

import (
	"github.com/prime-mcp/prime/host/internal/approval"
	"github.com/prime-mcp/prime/host/internal/calllog"
	"github.com/prime-mcp/prime/host/internal/conn"
	"github.com/prime-mcp/prime/host/internal/doctor"
	"github.com/prime-mcp/prime/host/internal/failure"
	"github.com/prime-mcp/prime/host/internal/listings"
	"github.com/prime-mcp/prime/host/internal/login"
	"github.com/prime-mcp/prime/host/internal/resolve"
	"github.com/prime-mcp/prime/host/internal/review"
)

// Each type is declared and documented once, in the package that works with it.
type (
	// A Server is an entry of mcpServers in settings.json.
	Server = resolve.Entry
	// An EnvRef is the value of one variable that a local server gets.
	EnvRef = resolve.EnvValue
	// Expand says which of a server's URL and arguments are templates.
	Expand = resolve.Expand
	// TLS adjusts how a server and its sign-in are reached.
	TLS = resolve.TLS
	// A Sandbox confines a local server.
	Sandbox = resolve.Sandbox
	// Status is the state of a connection or a service.
	Status = resolve.Status
	// ServerInfo is what a server says of itself in its handshake.
	ServerInfo = listings.Info
	// An OpenConnection is a server that the host has running or a session with.
	OpenConnection = conn.OpenConnection

	// A Caller is the program on whose behalf a host works; see [Host.For].
	Caller = resolve.Caller
	// An Identity says who a caller is.
	Identity = resolve.Identity
	// A Profile narrows what a caller can see and do.
	Profile = resolve.Profile
	// An Event is something that a connection saw.
	Event = resolve.Event
	// An EventKind is the sort of an [Event].
	EventKind = resolve.EventKind

	// CallOptions are the optional parts of a request.
	CallOptions = conn.CallOptions
	// A Relay makes a request that of an MCP client behind the caller.
	Relay = conn.Relay
	// Progress is how far a call has come.
	Progress = conn.Progress
	// An Elicitation is a server's question to the user.
	Elicitation = conn.Elicitation
	// An Answer is the user's reply to an [Elicitation].
	Answer = conn.Answer
	// An Action is what the user made of an [Elicitation].
	Action = conn.Action
	// LoginOptions are the person behind a [Host.Login].
	LoginOptions = login.Options

	// An Approval is a call that needs a person's yes.
	Approval = approval.Request
	// A Change is one part of a [Review].
	Change = review.Change
	// A LogEntry is one call in the log.
	LogEntry = calllog.Entry
	// A LogQuery picks entries of the log.
	LogQuery = calllog.Query
	// An Outcome is how a logged call ended.
	Outcome = calllog.Outcome

	// An Error names the thing that failed, the cause and the next step.
	Error = failure.Error
	// A Code says what sort of failure an [Error] is.
	Code = failure.Code
	// A Step is a stage in the use of a connection.
	Step = failure.Step
	// A Remedy is an error's Hint as data.
	Remedy = failure.Remedy
	// A RemedyKind is the sort of action that would cure a failure.
	RemedyKind = failure.RemedyKind

	// A Diagnosis is what [Host.Doctor] found, fit for a bug report.
	Diagnosis = doctor.Report
	// A Checkup is the part of a [Diagnosis] about one connection.
	Checkup = doctor.Checkup
	// A Check is one step of a [Diagnosis].
	Check = doctor.Check
	// A Verdict is the result of a [Check].
	Verdict = doctor.Verdict
)

// The values of [Code], [Step] and [RemedyKind].
const (
	CodeFailed           = failure.Failed
	CodeRPC              = failure.RPC
	CodeUsage            = failure.Usage
	CodeInvalidSettings  = failure.InvalidSettings
	CodeNotFound         = failure.NotFound
	CodeCredentials      = failure.Credentials
	CodeExcluded         = failure.Excluded
	CodeApprovalRequired = failure.ApprovalRequired
	CodeDisabled         = failure.Disabled
	CodeTool             = failure.Tool
	CodeStartup          = failure.Startup
	CodeDiscovery        = failure.Discovery
	CodeOutcomeUnknown   = failure.OutcomeUnknown
	CodeInterrupted      = failure.Interrupted
	StepSettings         = failure.StepSettings
	StepPlugins          = failure.StepPlugins
	StepVariables        = failure.StepVariables
	StepSignIn           = failure.StepSignIn
	StepStart            = failure.StepStart
	StepList             = failure.StepList
	StepRequest          = failure.StepRequest
	StepCall             = failure.StepCall
	RemedyLogin          = failure.Login
	RemedySetVariables   = failure.SetVariables
	RemedyEnable         = failure.Enable
	RemedySetup          = failure.Setup
	RemedyInstallPlugin  = failure.InstallPlugin
	RemedyRebuildPlugin  = failure.RebuildPlugin
	RemedyEditSettings   = failure.EditSettings
	RemedyReplace        = failure.Replace
	RemedyStoreSecret    = failure.StoreSecret
	RemedyFixArguments   = failure.FixArguments
	RemedyRaiseTimeout   = failure.RaiseTimeout
	RemedyCheckEffect    = failure.CheckEffect
	RemedyVisit          = failure.Visit
	RemedyApprove        = failure.Approve
	RemedyReview         = failure.Review
	RemedyDoctor         = failure.Doctor
)

// The values of [Status], [EventKind], [Action] and [Verdict].
const (
	StatusNotConnected  = resolve.NotConnected
	StatusPending       = resolve.Pending
	StatusConnected     = resolve.Connected
	StatusError         = resolve.Broken
	StatusSetupRequired = resolve.SetupRequired
	StatusDisabled      = resolve.Disabled

	EventSent     = resolve.EventSent
	EventReceived = resolve.EventReceived
	EventStderr   = resolve.EventStderr
	EventLog      = resolve.EventLog

	Accept  = conn.Accept
	Decline = conn.Decline
	Cancel  = conn.Cancel

	VerdictOK       = doctor.OK
	VerdictWarning  = doctor.Warning
	VerdictBroken   = doctor.Broken
	VerdictDisabled = doctor.Disabled
)

// The values of [Connection.LastError] are Prime Agent's. None holds text from a server.
const (
	LastErrorUnauthorized = resolve.LastErrorUnauthorized
	LastErrorUnbound      = resolve.LastErrorUnbound
	LastErrorTimeout      = resolve.LastErrorTimeout
	LastErrorUnreachable  = resolve.LastErrorUnreachable
	LastErrorHandshake    = resolve.LastErrorHandshake
	LastErrorInvalid      = resolve.LastErrorInvalid
	LastErrorFailed       = resolve.LastErrorFailed
)

// The values of [Outcome].
const (
	OutcomeOK        = calllog.OK
	OutcomeToolError = calllog.ToolError
	OutcomeRefused   = calllog.Refused
	OutcomeFailed    = calllog.Failed
	OutcomeUnknown   = calllog.Unknown
)

// ProfileVariable names the profile of a caller that chooses none itself.
const ProfileVariable = resolve.ProfileVariable
