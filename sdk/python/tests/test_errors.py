"""Each failure raises the exception that says whether to retry."""

import pickle
from collections.abc import Awaitable, Callable

import pytest

from prime_bridge import mcp
from world import World


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: mcp.list_tools(""), TypeError),
        (lambda: mcp.list_tools(None), TypeError),
        (lambda: mcp.describe_tool("s", 1), TypeError),
        (lambda: mcp.call_tool("s", "t", '{"a": 1}'), TypeError),
        (lambda: mcp.call_tool("s", "t", []), TypeError),
        (lambda: mcp.call_tool("s", "t", on_progress=True), TypeError),
        (lambda: mcp.search_tools("  "), TypeError),
        (lambda: mcp.search_tools("q", ""), TypeError),
        (lambda: mcp.search_plugins(""), TypeError),
        (lambda: mcp.read_resource("s", None), TypeError),
        (lambda: mcp.reload(""), TypeError),
        (lambda: mcp.get_prompt("s", "p", {"n": 1}), ValueError),
        (lambda: mcp.search_tools("q", limit=0), ValueError),
        (lambda: mcp.search_plugins("q", limit=True), ValueError),
        (lambda: mcp.list_plugins(limit="5"), ValueError),
        (lambda: mcp.list_plugins(cursor=""), ValueError),
        (lambda: mcp.list_plugins(cursor="nonsense"), ValueError),
        (lambda: mcp.list_plugins(cursor="0" * 513), ValueError),
        (lambda: mcp.list_plugins("nonsense"), ValueError),
    ],
)
async def test_bad_arguments(
    world: World, call: Callable[[], Awaitable[object]], error: type[Exception]
) -> None:
    with pytest.raises(error):
        await call()


@pytest.mark.parametrize(
    ("server", "tool", "error", "message"),
    [
        ("nots", "write", KeyError, 'Did you mean "notes"'),
        ("notes", "wrote", KeyError, 'Did you mean "write"'),
        ("notes", "write", PermissionError, "write"),
        ("off", "write", RuntimeError, "prime mcp enable off"),
        ("invalid", "write", ValueError, "invalid"),
        ("linear", "write", mcp.McpCredentialsUnavailable, "prime mcp login linear"),
        ("exits", "write", mcp.McpStartupError, "no database"),
        ("endless", "write", mcp.McpDiscoveryError, "cursor"),
    ],
)
async def test_failures_before_a_call_is_sent(
    world: World, server: str, tool: str, error: type[Exception], message: str
) -> None:
    world.add_stdio("notes", disabledTools=["write"] if tool == "write" else [])
    world.add_stdio("off", enabled=False)
    world.save("invalid", type="http", url=7)
    world.add_stdio("exits", {"Stdio": {"Stderr": "no database\n", "ExitCode": 3}})
    world.add_stdio("endless", {"PageSize": 2, "Paging": "repeats"})
    with pytest.raises(error, match=message) as caught:
        await mcp.call_tool(server, tool)
    assert caught.type is error


@pytest.mark.parametrize("raw", [False, True])
async def test_a_flagged_result_raises_with_the_whole_result(world: World, raw: bool) -> None:
    world.add_stdio("s")
    blocks = [{"type": "text", "text": text} for text in ("\x1b[31mno such\x07 team", "try again")]
    result = {"isError": True, "content": blocks, "structuredContent": {"status": 404}}
    with pytest.raises(mcp.McpToolError) as caught:
        await mcp.call_tool("s", "raw", {"result": result}, raw=raw)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (str(error), error.result) == ("no such team\ntry again", result)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ({"content": [{"type": "text", "text": "\x1b]0;title\x07\u202ebad"}]}, "bad"),
        ({"structuredContent": {"why": "quota"}}, '{"why":"quota"}'),
    ],
)
async def test_a_flagged_result_reads_as_in_the_shell(
    world: World, result: dict[str, object], message: str
) -> None:
    world.add_stdio("s")
    with pytest.raises(mcp.McpToolError) as caught:
        await mcp.call_tool("s", "raw", {"result": {"isError": True, **result}})
    assert (str(caught.value), caught.value.code) == (message, "tool_error")


async def test_a_json_rpc_error_keeps_its_code_and_data(world: World) -> None:
    world.add_stdio("s")
    with pytest.raises(RuntimeError, match="over quota") as caught:
        await mcp.call_tool("s", "rpc_error", {"code": 429, "message": "over quota", "data": [1]})
    error = caught.value
    assert type(error) is RuntimeError
    assert (error.code, error.rpc_code, error.rpc_data) == ("rpc_error", 429, [1])


async def test_a_crash_is_not_retried_and_the_next_call_reopens(world: World) -> None:
    journal = world.add_stdio("s")
    with pytest.raises(mcp.McpOutcomeUnknown) as caught:
        await mcp.call_tool("s", "write", {"then": "crash"})
    assert not isinstance(caught.value, TimeoutError)
    assert await mcp.call_tool("s", "count") == {"count": 1}
    assert journal.count("write") == 1


async def test_a_timeout_is_also_an_unknown_outcome(world: World) -> None:
    world.add_stdio("s", callTimeoutMs=300)
    with pytest.raises(TimeoutError) as caught:
        await mcp.call_tool("s", "slow")
    assert isinstance(caught.value, mcp.McpOutcomeUnknown)


async def test_a_warning_from_the_host_is_logged(
    world: World, caplog: pytest.LogCaptureFixture
) -> None:
    world.write_settings(mcpCatalogSources=[str(world.home / "missing.json")])
    assert (await mcp.list_plugins())["plugins"]
    assert "missing.json" in caplog.text
