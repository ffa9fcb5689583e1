"""What goes in and comes out of the public functions: argument types, and results unwrapped."""

import math
import re
from typing import Any

from ._errors import McpToolError
from ._json import encode

_LONGEST_TIMEOUT = 365 * 24 * 3600


def text(parameter: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise TypeError(f"{parameter} must be a string that is not blank")
    return value


def optional_text(parameter: str, value: object) -> str | None:
    return None if value is None else text(parameter, value)


def choice(parameter: str, value: object) -> str | None:
    """Check the type of a filter or cursor. The host knows which values are good."""
    if value is None or (isinstance(value, str) and 1 <= len(value) <= 512):
        return value
    raise ValueError(f"{parameter} must be None or a string of 1 to 512 characters")


def limit(value: object, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= most:
        raise ValueError(f"limit must be an integer from 1 to {most}")
    return value


def timeout_ms(seconds: object) -> int:
    if isinstance(seconds, bool) or not isinstance(seconds, (int, float)):
        raise TypeError("timeout must be a number of seconds, or None")
    if not 0 < seconds <= _LONGEST_TIMEOUT:
        raise ValueError("timeout must be more than 0 seconds, and at most a year")
    return math.ceil(seconds * 1000)


def arguments(value: object) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise TypeError(f"arguments must be a dict or None, not {type(value).__name__}")
    return value


def check_callback(parameter: str, value: object) -> None:
    if value is not None and not callable(value):
        raise TypeError(f"{parameter} must be a function or None")


def tool_row(tool: dict[str, Any]) -> dict[str, Any]:
    schema = tool.get("inputSchema")
    return {
        "name": tool["name"],
        "description": tool.get("description") or "",
        "inputSchema": {} if schema is None else schema,
    }


def tool_result(result: Any, raw: bool) -> Any:
    """Return what call_tool does. A result of an unexpected shape is returned whole."""
    if not isinstance(result, dict):
        return result
    content = result.get("content")
    blocks = content if isinstance(content, list) else []
    texts = [block["text"] for block in blocks if _is_text(block)]
    if result.get("isError") is True:
        structured = result.get("structuredContent")
        message = "\n".join(texts) or ("" if structured is None else encode(structured))
        error = McpToolError(_printable(message) or "the tool failed; see .result")
        error.result = result
        raise error
    if raw:
        return result
    if result.get("structuredContent") is not None:
        return result["structuredContent"]
    if not blocks:
        return result
    if len(texts) == len(blocks):
        return "\n".join(texts)
    for block in blocks:
        _add_mime_type(block)
    return blocks


def _is_text(block: object) -> bool:
    return (
        isinstance(block, dict)
        and block.get("type") == "text"
        and isinstance(block.get("text"), str)
    )


def _add_mime_type(block: object) -> None:
    if isinstance(block, dict):
        if "mimeType" in block:
            block.setdefault("mime_type", block["mimeType"])
        _add_mime_type(block.get("resource"))


def _printable(message: str) -> str:
    """Drop colours and control codes, since a traceback may go to a terminal."""
    sequences = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    controls = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"
    return re.sub(f"{sequences}|{controls}", "", message)
