"""Progress, questions from servers, and cancelling."""

import asyncio
from typing import Any

import pytest

from prime_bridge import mcp
from world import World

ACCEPT = {"action": "accept", "content": {"name": "Zoë"}}


async def test_progress_arrives_in_order_before_the_result(world: World) -> None:
    world.add_stdio("s")
    seen: list[tuple[Any, ...]] = []

    async def slowly(*update: Any) -> None:
        await asyncio.sleep(0)
        seen.append(update)

    for callback in slowly, lambda *update: seen.append(update):
        seen.clear()
        await mcp.call_tool("s", "slow", {"ms": 0, "steps": 3}, on_progress=callback)
        assert seen == [(n, 3, f"step {n} of 3") for n in (1, 2, 3)]


async def test_a_faulty_callback_does_not_lose_the_result(
    world: World, caplog: pytest.LogCaptureFixture
) -> None:
    world.add_stdio("s")
    result = await mcp.call_tool("s", "slow", {"ms": 0, "steps": 1}, on_progress=lambda *_: 1 / 0)
    assert result == "done"
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_cancelling_reaches_the_server_and_spares_other_calls(
    world: World, transport: str
) -> None:
    journal = getattr(world, f"add_{transport}")("s")
    other = asyncio.create_task(mcp.call_tool("s", "barrier", {"n": 2}))
    doomed = asyncio.create_task(mcp.call_tool("s", "slow", {"late": True}))
    await journal.sees("waiting", 2)
    doomed.cancel()
    with pytest.raises(asyncio.CancelledError):
        await doomed
    await journal.sees("cancelled")
    assert await mcp.call_tool("s", "barrier", {"n": 2}) == await other == "met"


@pytest.mark.parametrize("era", ["legacy", "modern"])
async def test_the_handler_answers_questions_and_may_make_calls(world: World, era: str) -> None:
    world.add_stdio("s", {"Era": era})
    questions = []

    async def handler(question: dict[str, Any]) -> dict[str, Any]:
        questions.append(question)
        return await mcp.call_tool("s", "echo", ACCEPT)

    mcp.set_elicitation_handler(handler)
    assert await mcp.call_tool("s", "elicit") == ACCEPT
    [question] = questions
    assert question.pop("requestedSchema")["required"] == ["name"]
    assert question == {"connectionId": "s", "message": "What is your name?"}


async def test_changing_the_handler_restarts_no_server(world: World) -> None:
    journal = world.add_stdio("s")

    async def advertised() -> bool:
        return "elicitation" in (await mcp.call_tool("s", "report"))["capabilities"]

    assert not await advertised()
    with pytest.warns(RuntimeWarning, match="reload"):
        mcp.set_elicitation_handler(lambda _: ACCEPT)
    assert not await advertised()
    assert journal.count("started") == 1

    await mcp.reload()
    assert await mcp.call_tool("s", "elicit") == ACCEPT
    mcp.set_elicitation_handler(None)
    assert await mcp.call_tool("s", "elicit") == {"action": "cancel"}
    mcp.set_elicitation_handler(lambda _: {"action": "decline"})
    assert await mcp.call_tool("s", "elicit") == {"action": "decline"}
    assert journal.count("started") == 2


async def test_a_handler_set_after_a_look_at_the_inventory_is_in_time(world: World) -> None:
    world.add_stdio("s")
    await mcp.list_connections()
    mcp.set_elicitation_handler(lambda _: ACCEPT)
    assert await mcp.call_tool("s", "elicit") == ACCEPT


async def test_a_faulty_handler_tells_the_server_nothing_of_its_fault(
    world: World, caplog: pytest.LogCaptureFixture
) -> None:
    world.add_stdio("s")
    mcp.set_elicitation_handler(lambda question: question["private-detail"])
    with pytest.raises(mcp.McpToolError, match="the client refused") as caught:
        await mcp.call_tool("s", "elicit")
    assert "private-detail" not in str(caught.value)
    assert "private-detail" in caplog.text


async def test_cancelling_a_call_cancels_its_question(world: World) -> None:
    world.add_stdio("s")
    asked: asyncio.Future[asyncio.Future[Any]] = asyncio.Future()

    def handler(_: dict[str, Any]) -> asyncio.Future[Any]:
        asked.set_result(asyncio.Future())
        return asked.result()

    mcp.set_elicitation_handler(handler)
    call = asyncio.create_task(mcp.call_tool("s", "elicit"))
    answer = await asked
    call.cancel()
    await asyncio.wait([call, answer])
    assert answer.cancelled()


def test_cards_need_ipython(world: World) -> None:
    with pytest.raises(RuntimeError, match="IPython"):
        mcp.show_cards()
