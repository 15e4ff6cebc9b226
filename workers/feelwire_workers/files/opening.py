"""Opening a user's file, and telling its format."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from isal import igzip, isal_zlib

from feelwire.errors import FeelwireError, InvalidInputError
from feelwire_workers.files.columns import plain_name, roles
from feelwire_workers.files.lines import ARRAY_START
from feelwire_workers.files.options import DEFAULT_OPTIONS, FileOptions, Format
from feelwire_workers.files.tables import HEADER_WITHIN, find_separator

STANDARD_INPUT = "-"

_BUFFER = 1 << 16
_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # the second is .xls, or has a password
_ARRAY = re.compile(ARRAY_START.pattern + r'\s*(?:[{"\]]|\Z)')
_INDENTED_OBJECT = re.compile(r'\s*\{ *[\r\n]|\s*\{".*[\[{,] *[\r\n]+[ \t]+["{]')
_OBJECT_LINE = re.compile(r'(?:\A|[\r\n])\s*\{\s*"[^"]*"\s*:')
_SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".tab": "csv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}


class InputFile:
    """A path, or "-" for standard input; gzipped or not. Nothing is read until `open`."""

    def __init__(self, path: Path | str, options: FileOptions = DEFAULT_OPTIONS) -> None:
        self.path = Path(path)
        self.options = options
        piped = str(path) == STANDARD_INPUT
        self.name = "standard input" if piped else os.fsencode(path).decode(errors="replace")
        self._piped = piped
        self._disk: IO[bytes] | None = None
        if not piped and (self.path.is_dir() or not self.path.exists()):
            raise InvalidInputError(f"there is no file {self.name}")
        self.rereadable = not piped and self.path.is_file()
        try:
            "".encode(options.encoding)
        except LookupError:
            raise InvalidInputError(f"there is no text encoding {options.encoding!r}") from None
        utf8 = codecs.lookup(options.encoding).name == "utf-8"
        self._encoding = "utf-8-sig" if utf8 else options.encoding
        self.wrong_encoding = (
            f"it is not {options.encoding} text: give its --encoding, such as cp1252 or utf-16"
        )

    def progress(self) -> float | None:
        """The share that has been read; None for a pipe. Any thread may ask."""
        if not self.rereadable:
            return None
        if self._disk is None:
            return 0
        try:
            file = self._disk.fileno()
            return os.lseek(file, 0, os.SEEK_CUR) / max(1, os.fstat(file).st_size)
        except (ValueError, OSError):  # closed
            return 1

    @contextmanager
    def open(self) -> Iterator[tuple[Format, IO[bytes]]]:
        """Whatever stops the whole file from being read is raised with the file's name."""
        try:
            with ExitStack() as stack:
                source = sys.stdin.fileno() if self._piped else self.path
                stream: Any = stack.enter_context(
                    open(source, "rb", _BUFFER, closefd=not self._piped)
                )
                self._disk = stream
                if stream.peek(2).startswith(_GZIP):
                    stream = io.BufferedReader(igzip.GzipFile(fileobj=stream), _BUFFER)
                yield self._format(stream.peek(_BUFFER)), stream
        except UnicodeError:
            raise InvalidInputError(f"cannot read {self.name}: {self.wrong_encoding}") from None
        except (FeelwireError, OSError, EOFError, isal_zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InvalidInputError(f"cannot read {self.name}: {cause}") from None

    def text(self, stream: IO[bytes]) -> TextIO:
        """Bytes that do not decode become surrogates, so that they spoil only their own row."""
        return io.TextIOWrapper(stream, self._encoding, "surrogateescape", newline="")

    def _format(self, start: bytes) -> Format:
        if self.options.input_format == "xlsx" or start.startswith(_WORKBOOKS):
            return "xlsx"
        head = start.decode(self._encoding, "replace")
        if "\0" in head[:8] or head.count("\0") > len(head) / 10:
            raise InvalidInputError(self.wrong_encoding)
        if self.options.input_format:
            return self.options.input_format
        named = _SUFFIXES.get(Path(self.path.name.lower().removesuffix(".gz")).suffix)
        if _ARRAY.match(head) or _INDENTED_OBJECT.match(head):
            return "json"
        if _OBJECT_LINE.match(head) or not head.strip():
            return "jsonl"
        if named == "csv":
            return named
        if self._has_header(head.splitlines()[:HEADER_WITHIN]):
            return "csv"
        lines = head.splitlines()[1:4]  # a capture may begin in the middle of a line
        return named or ("jsonl" if lines and all(map(_OBJECT_LINE.match, lines)) else "lines")

    def _has_header(self, lines: list[str]) -> bool:
        if self.options.text_column:
            return True
        found = find_separator(lines, self.options)
        if found is None:  # perhaps a table whose text has an unusual name, which must be asked for
            names = [plain_name(cell) for cell in re.split(r"[,;\t|]", lines[0][:5000])]
            return len(names) > 1 and ("id" in names or len(roles(names, self.options)) > 1)
        separator, header = found
        unlike_prose = f"{separator} " not in lines[0]  # as in "Acme, comments, please"
        return header.roles > 1 or (not header.height and ("text" in header.names or unlike_prose))
