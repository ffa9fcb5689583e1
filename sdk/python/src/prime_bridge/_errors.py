"""The exceptions, and which one each of the bridge's error codes raises."""

from typing import Any


class McpToolError(RuntimeError):
    """The tool ran and reported a failure. Read the message before trying other arguments."""

    code = "tool_error"
    result: dict[str, Any]
    """The whole result, as the server sent it."""


class McpCredentialsUnavailable(RuntimeError):
    """Nobody has signed in, or the credential was rejected. Only the user can fix this."""


class McpStartupError(RuntimeError):
    """The server could not be started or reached. No call was sent."""


class McpDiscoveryError(RuntimeError):
    """The server gave no complete listing. No call was sent."""


class McpOutcomeUnknown(RuntimeError):
    """The call was sent and may have run. Check its effect before repeating it."""


class McpTimeout(McpOutcomeUnknown, TimeoutError):
    """The call was sent and not answered in time. It may have run."""


_CLASSES: dict[str, type[Exception]] = {
    "usage": ValueError,
    "invalid_settings": ValueError,
    "not_found": KeyError,
    "credentials_unavailable": McpCredentialsUnavailable,
    "tool_excluded": PermissionError,
    "approval_required": PermissionError,
    "startup_failed": McpStartupError,
    "discovery_failed": McpDiscoveryError,
    "outcome_unknown": McpOutcomeUnknown,
    # Whoever cancels a call has stopped listening, so this is the bridge shutting down.
    "interrupted": McpOutcomeUnknown,
}


def exception(failure: dict[str, Any]) -> Exception:
    """Turn the `data` of one of the bridge's errors into its exception."""
    kind = _CLASSES.get(failure["code"], RuntimeError)
    if kind is McpOutcomeUnknown and failure.get("timeout"):
        kind = McpTimeout
    # A KeyError prints its message's repr, which would spell out a line break.
    separator = ". " if kind is KeyError else "\n"
    error = kind(separator.join(filter(None, (failure["message"], failure.get("hint")))))
    vars(error).update(
        code=failure["code"],
        connection_id=failure.get("connectionId"),
        step=failure.get("step"),
        server_text=failure.get("serverText"),
        remedy=failure.get("remedy"),
    )
    if failure["code"] == "approval_required":
        vars(error).update(approval_id=failure.get("approvalId"))
    if failure["code"] == "rpc_error":
        vars(error).update(rpc_code=failure.get("rpcCode", 0), rpc_data=failure.get("rpcData"))
    return error
