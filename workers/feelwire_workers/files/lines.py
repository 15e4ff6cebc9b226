"""Lines, and the values of a JSON document, each of bounded size."""

import re
from collections.abc import Iterator
from typing import TextIO

from feelwire_workers.incoming import MAX_LINE_LENGTH, BadRow

Numbered = tuple[int, str]

_CHUNK = 1 << 16
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TO_BRACKET = re.compile(rf'(?:[^"{{}}\[\]]++|{_STRING})*+', re.DOTALL)
_SCALAR = re.compile(rf'{_STRING}|[^",\]\n][^,\]\n]*+(?=[,\]\n])', re.DOTALL)
_BETWEEN = re.compile(r"[\s,\]]*")
ARRAY_START = re.compile(r"\s*(?:window\.YTD\.[\w.]+ *= *)?\[")
"""X's account archives assign their array to a variable."""


def numbered_lines(stream: TextIO) -> Iterator[Numbered | BadRow]:
    """Every line, with its ending."""
    number = 0
    while line := stream.readline(MAX_LINE_LENGTH + 1):
        number += 1
        if len(line) <= MAX_LINE_LENGTH:
            yield number, line
            continue
        yield BadRow(f"a line may have {MAX_LINE_LENGTH:,} characters", line[:1000], number)
        while line and line[-1] not in "\r\n":
            line = stream.readline(_CHUNK)


def json_values(stream: TextIO) -> Iterator[Numbered | BadRow]:
    """The elements of an array, or indented objects in a row, each with its first line.

    Only brackets and quotes are followed, so an element with a fault inside costs no other.
    """
    buffer, line, start = "", 1, 0
    in_array = False
    while True:
        gap = _BETWEEN.match(buffer, start)
        assert gap
        line, start = line + gap[0].count("\n"), gap.end()
        in_array = in_array and "]" not in gap[0]
        if not in_array and (opening := ARRAY_START.match(buffer, start)):
            in_array, start = True, opening.end()
        elif end := _end_of_value(buffer, start):
            yield line, buffer[start:end]
            line, start = line + buffer.count("\n", start, end), end
        elif len(buffer) - start > MAX_LINE_LENGTH:
            reason = f"a JSON value may have {MAX_LINE_LENGTH:,} characters; the rest is unread"
            yield BadRow(reason, buffer[start : start + 1000], line)
            return
        elif more := stream.read(max(_CHUNK, len(buffer) - start)):
            buffer, start = buffer[start:] + more, 0
        else:
            if in_array or start < len(buffer):
                yield BadRow("the JSON is not closed at the end of the file", buffer[start:], line)
            return


def _end_of_value(text: str, start: int) -> int | None:
    """None if the value goes on past the end of `text`."""
    if not text.startswith(("{", "["), start):
        scalar = _SCALAR.match(text, start)
        return scalar.end() if scalar else None
    depth, at = 0, start
    while at < len(text) and text[at] != '"':
        depth += 1 if text[at] in "{[" else -1
        if not depth:
            return at + 1
        skipped = _TO_BRACKET.match(text, at + 1)
        assert skipped
        at = skipped.end()
    return None
