"""Values that have one usual spelling in JSON, though JSON has no type for them."""

import dataclasses
import datetime
import enum
import os
import uuid


def convert(value: object) -> object:
    """Return a value that is nearer to JSON, or raise TypeError."""
    match value:
        case datetime.date() | datetime.time():
            # Many servers accept UTC only as Z.
            return value.isoformat().replace("+00:00", "Z")
        case os.PathLike():
            return os.fsdecode(value)
        case uuid.UUID():
            return str(value)
        case enum.Enum():
            return value.value
        case set() | frozenset():
            try:
                return sorted(value)
            except TypeError:
                return list(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if dump := getattr(type(value), "model_dump", None):  # A pydantic model.
        return dump(value, mode="json", by_alias=True)
    raise TypeError(f"a value of type {type(value).__name__} cannot be sent as JSON")
