"""JSON that keeps every digit, which the json module alone does not."""

import json
import math
import sys
from json.encoder import encode_basestring_ascii as _quote
from typing import Any, Self

# No setting of sys.set_int_max_str_digits refuses a number this long.
_SHORT_DIGITS = sys.int_info.str_digits_check_threshold
_SHORT_BITS = 3 * _SHORT_DIGITS


class ExactFloat(float):
    """The float nearest to a number that no float spells. It prints, and is sent, as it came."""

    digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number.digits = digits
        return number

    def __getnewargs__(self) -> tuple[Any]:
        return (self.digits,)

    def __repr__(self) -> str:
        return self.digits


def decode(line: bytes | bytearray, start: int = 0) -> Any:
    """Parse the value at `start`, and ignore what follows it. What precedes it must be ASCII."""
    text = line.decode(errors="replace")
    start = _skip_space(text, start)
    try:
        return _decoder.raw_decode(text, start)[0]
    except ValueError:
        # An integer may be past the interpreter's limit. A hook for all would slow the rest.
        return _long_decoder.raw_decode(text, start)[0]


def _skip_space(text: str, position: int) -> int:
    while text[position : position + 1].isspace():
        position += 1
    return position


def _parse_float(text: str) -> float:
    number = float(text)
    # A float holds any 15 digits.
    if len(text) <= 16 and "e" not in text and "E" not in text:
        return number
    shortest = repr(number)
    if shortest == text or _significant(shortest) == _significant(text):
        return number
    return ExactFloat(text)


def _significant(number: str) -> str:
    return number.lower().partition("e")[0].replace(".", "").strip("-0")


def _parse_int(text: str) -> int:
    if len(text) <= _SHORT_DIGITS:
        return int(text)
    if text[0] == "-":
        return -_parse_int(text[1:])
    half = len(text) // 2
    scale: int = 10**half
    return _parse_int(text[:-half]) * scale + _parse_int(text[-half:])


_decoder = json.JSONDecoder(parse_float=_parse_float)
_long_decoder = json.JSONDecoder(parse_float=_parse_float, parse_int=_parse_int)


def encode(value: object) -> str:
    """Write one line of ASCII. What JSON cannot say is refused, never approximated."""
    parts: list[str] = []
    try:
        _write(value, parts)
    except RecursionError:
        raise ValueError("the value contains itself, or is nested too deeply") from None
    return "".join(parts)


def _write(value: object, parts: list[str]) -> None:
    if isinstance(value, str):
        parts.append(_quote(value))
    elif isinstance(value, dict):
        lead = "{"
        for key, member in value.items():
            if not isinstance(key, str):
                raise TypeError(f"JSON keys must be strings, and {key!r} is not")
            parts.append(f"{lead}{_quote(key)}:")
            _write(member, parts)
            lead = ","
        parts.append("}" if value else "{}")
    elif isinstance(value, (list, tuple)):
        lead = "["
        for member in value:
            parts.append(lead)
            _write(member, parts)
            lead = ","
        parts.append("]" if value else "[]")
    elif (scalar := _scalar(value)) is not None:
        parts.append(scalar)
    else:
        from ._convert import convert  # Rarely needed, and slow to import.

        _write(convert(value), parts)


def _scalar(value: object) -> str | None:
    """Spell null, a boolean or a number. Return None for any other value."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) and value.bit_length() <= _SHORT_BITS:
        return int.__repr__(value)
    if isinstance(value, ExactFloat):
        return value.digits
    if isinstance(value, float) and math.isfinite(value):
        return float.__repr__(value)

    from decimal import Decimal  # Rarely needed, and slow to import.

    if not isinstance(value, (int, float, Decimal)):
        return None
    number = Decimal(value)
    if not number.is_finite():
        raise ValueError(f"{value} cannot be sent as JSON")
    return str(number)
