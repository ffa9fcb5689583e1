package mcpclient

// The methods that the client has a reason to know. It passes on any other.
const (
	methodInitialize = "initialize"
	methodDiscover   = "server/discover"
	methodListen     = "subscriptions/listen"
	methodPing       = "ping"
	methodSetLevel   = "logging/setLevel"
	methodListTools  = "tools/list"
	methodCallTool   = "tools/call"

	methodSubscribe   = "resources/subscribe"
	methodUnsubscribe = "resources/unsubscribe"

	methodTaskGet    = "tasks/get"
	methodTaskResult = "tasks/result"
	methodTaskUpdate = "tasks/update"
	methodTaskCancel = "tasks/cancel"

	methodElicit    = "elicitation/create"
	methodSample    = "sampling/createMessage"
	methodListRoots = "roots/list"

	methodInitialized  = "notifications/initialized"
	methodCancelled    = "notifications/cancelled"
	methodProgress     = "notifications/progress"
	methodLog          = "notifications/message"
	methodUpdated      = "notifications/resources/updated"
	methodAcknowledged = "notifications/subscriptions/acknowledged"
	methodTaskStatus   = "notifications/tasks/status"
	methodToolsChanged = "notifications/tools/list_changed"
)
