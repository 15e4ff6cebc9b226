"""JSON, as real programs write it."""

import json
from typing import TypeVar

import msgspec

from feelwire.errors import InvalidInputError

T = TypeVar("T")


class ShapeError(InvalidInputError):
    """Valid JSON, with a field that is missing or of the wrong type."""


def decode(decoder: msgspec.json.Decoder[T], text: str | bytes | msgspec.Raw) -> T:
    try:
        try:
            return decoder.decode(text)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            return decoder.decode(_repaired(text if isinstance(text, str) else bytes(text)))
    except msgspec.ValidationError as error:
        raise ShapeError(str(error)) from None
    except RecursionError:
        raise InvalidInputError("the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"not valid JSON: {error.msg} (character {error.pos})") from None
    except ValueError as error:
        raise InvalidInputError(f"not valid JSON: {error}") from None


def _repaired(text: str | bytes) -> bytes:
    """X cuts emoji in half, and Python writes NaN. Neither should cost a post."""
    value = json.loads(text, parse_constant=lambda _: None, strict=False)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
