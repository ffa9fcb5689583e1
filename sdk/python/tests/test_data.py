"""Values reach the server, and come back, with every digit."""

import asyncio
import copy
import json
import pickle
import random
import struct
from decimal import Decimal
from typing import Any

import pytest

from prime_bridge import _json, mcp
from world import World


async def received(source: str) -> Any:
    """Return what becomes of a value that the server spells as `source`."""
    result = f'{{"content":[],"structuredContent":{{"v":{source}}}}}'
    return (await mcp.call_tool("s", "raw", {"result": result}))["v"]


async def echoed(value: object) -> Any:
    return (await mcp.call_tool("s", "echo", {"v": value}))["v"]


async def test_values_and_key_order_survive(world: World) -> None:
    world.add_stdio("s")
    value = {
        "z": [2**53 + 1, -(2**64), 0.1, -0.0, 1e300, True, None],
        "a": {"y": {}, "b": []},
        "": 'é😀\u2028\x00\n"\\<\ud800',
    }
    assert repr(await mcp.call_tool("s", "echo", value)) == repr(value)


@pytest.mark.parametrize("sign", [1, -1])
async def test_integers_past_the_interpreters_digit_limit(world: World, sign: int) -> None:
    world.add_stdio("s")
    number = sign * (10**9000 + 12345)
    digits = "-" * (sign < 0) + "1" + "0" * 8995 + "12345"
    assert await echoed(number) - number == 0
    assert await received(digits) - number == 0


@pytest.mark.parametrize("digits", ["0.1000000000000000000001", "9007199254740993.0", "1e400"])
async def test_a_decimal_that_no_float_holds_keeps_its_digits(world: World, digits: str) -> None:
    world.add_stdio("s")
    number = await received(digits)
    assert number == float(digits)
    for same in number, copy.deepcopy(number), pickle.loads(pickle.dumps(number)):
        assert str(same) == digits
        assert str(await echoed(same)) == digits
    assert Decimal(str(await echoed(Decimal(digits)))) == Decimal(digits)


@pytest.mark.parametrize("digits", ["0.1", "2.50000000000000000000", "1E+3", "0e0", "-1.5e-7"])
def test_other_decimals_are_plain_floats(digits: str) -> None:
    assert type(_json.decode(digits.encode())) is float


def test_random_values_are_spelled_as_the_json_module_does() -> None:
    rng = random.Random(1)

    def value(depth: int) -> Any:
        match rng.randrange(6 if depth else 4):
            case 0:
                return rng.choice([None, True, False])
            case 1:
                return rng.getrandbits(rng.randrange(3000)) * rng.choice([1, -1])
            case 2:
                return struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0]
            case 3:
                return "".join(chr(rng.randrange(rng.choice([0x80, 0xD800]))) for _ in range(5))
            case 4:
                return [value(depth - 1) for _ in range(rng.randrange(4))]
        return {str(rng.random()): value(depth - 1) for _ in range(rng.randrange(4))}

    for _ in range(2000):
        original = value(4)
        line = _json.encode(original)
        assert line == json.dumps(original, separators=(",", ":"))
        assert repr(_json.decode(line.encode())) == repr(original)


def test_large_lines_of_any_shape_are_read_as_the_json_module_does() -> None:
    rng, size = random.Random(1), 300_000
    small = ["", '"', "\\", 'a"b', "NaN", "é", 1.5, None, {"k": "v"}]
    for _ in range(200):
        blob = rng.choice(["x", "é"]) * size
        large = rng.choice([blob, f'"{blob}', f'{blob}"', f"{blob}\n", {blob: 1}, [10**99] * 3000])
        value = [*rng.sample(small, rng.randrange(3)), large, *rng.sample(small, rng.randrange(3))]
        line = f'{{"result": {json.dumps(value, ensure_ascii=False)}}}'.encode()
        same = _json.decode(line, len('{"result":')) == value
        assert same, line[:40] + line[-40:]


def circular() -> list[Any]:
    loop: list[Any] = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (float("nan"), ValueError, "nan"),
        ([float("-inf")], ValueError, "-inf"),
        (Decimal("NaN"), ValueError, "NaN"),
        (circular(), ValueError, "contains itself"),
        (b"bytes", TypeError, "bytes"),
        ({1: "one"}, TypeError, "keys must be strings"),
    ],
)
async def test_what_json_cannot_say_is_refused(
    world: World, value: object, error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        await mcp.call_tool("s", "write", {"v": value})
    assert world.processes() == []


async def test_large_messages_do_not_mix(world: World) -> None:
    world.add_stdio("s")
    texts = [letter * size for letter, size in zip("é😀abc", [300_000, 1] * 3, strict=False)]
    calls = [mcp.call_tool("s", "say", {"text": text}) for text in texts]
    big, *said = await asyncio.gather(mcp.call_tool("s", "big", {"bytes": 8 << 20}), *calls)
    assert (len(big), said == texts) == (8 << 20, True)


async def test_a_message_past_the_limit_fails_alone(world: World) -> None:
    journal = world.add_stdio("s")
    with pytest.raises(ValueError, match="64 MiB"):
        await mcp.call_tool("s", "write", {"padding": "x" * (65 << 20)})
    assert await mcp.call_tool("s", "write") == "written"
    assert journal.count("write") == 1
