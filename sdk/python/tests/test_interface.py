"""The names, defaults and limits that code written for Prime Agent relies on, and help(mcp)."""

import functools
import inspect
import json
import pydoc
from typing import Any

import pytest

import prime_bridge
from prime_bridge import mcp
from world import World

REQUIRED = inspect.Parameter.empty
EXCEPTIONS = [name for name in prime_bridge.__all__ if name.startswith("Mcp")]


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("list_tools", {"server": REQUIRED}),
        ("describe_tool", {"connection_id": REQUIRED, "tool": REQUIRED}),
        ("call_tool", {"server": REQUIRED, "tool": REQUIRED, "arguments": None}),
        ("search_tools", {"query": REQUIRED, "connection_id": None, "limit": 20}),
        ("list_plugins", {"connection_status": None, "limit": 50, "cursor": None}),
        ("search_plugins", {"query": REQUIRED, "limit": 10}),
        ("list_connections", {}),
        ("reload", {"server": None}),
        ("close", {}),
    ],
)
def test_signatures(name: str, parameters: dict[str, Any]) -> None:
    function = getattr(mcp, name)
    assert inspect.iscoroutinefunction(function)
    found = inspect.signature(function).parameters.values()
    shared = [(each.name, each.default) for each in found if each.kind is not each.KEYWORD_ONLY]
    assert shared == list(parameters.items())


@pytest.mark.parametrize(
    ("name", "arguments", "rows", "most"),
    [
        ("search_tools", ("tool", "s"), "tools", 50),
        ("search_plugins", ("e",), "plugins", 50),
        ("list_plugins", (), "plugins", 200),
    ],
)
async def test_a_limit_past_the_maximum_is_refused(
    world: World, name: str, arguments: tuple[str, ...], rows: str, most: int
) -> None:
    world.add_stdio("s", {"Generated": 60})
    ask = functools.partial(getattr(mcp, name), *arguments)
    assert len((await ask(limit=most))[rows]) == most
    for limit in most + 1, 10**30:
        with pytest.raises(ValueError, match=f"from 1 to {most}"):
            await ask(limit=limit)


async def test_the_filters_hold_in_every_function(world: World) -> None:
    tools = [json.dumps({"name": f"note_{verb}"}) for verb in ("read", "edit", "burn")]
    filters = {"enabledTools": ["note_read", "note_edit"], "disabledTools": ["note_edit"]}
    world.add_stdio("s", {"Tools": tools}, **filters)
    assert [tool["name"] for tool in await mcp.list_tools("s")] == ["note_read"]
    found = await mcp.search_tools("note", "s")
    assert [tool["name"] for tool in found["tools"]] == ["note_read"]
    for function in mcp.describe_tool, mcp.call_tool:
        for tool in "note_edit", "note_burn":
            with pytest.raises(PermissionError):
                await function("s", tool)
    with pytest.raises(KeyError):
        await mcp.describe_tool("s", "absent")
    with pytest.raises(PermissionError):
        await mcp.call_tool("s", "absent")


@pytest.mark.parametrize("name", EXCEPTIONS)
def test_exceptions_are_runtime_errors_on_both_modules(name: str) -> None:
    error = getattr(mcp, name)
    assert error is getattr(prime_bridge, name)
    assert name == "McpTimeout" or error.__bases__ == (RuntimeError,)


def test_help_teaches_every_name_and_no_inherited_method() -> None:
    page = pydoc.render_doc(mcp, renderer=pydoc.plaintext)
    for name, function in inspect.getmembers(mcp, inspect.isfunction):
        if not name.startswith("_"):
            assert function.__doc__.splitlines()[0] in page
    for name in EXCEPTIONS:
        assert name in page
    assert "with_traceback" not in page
