"""Excel workbooks."""

import shutil
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import datetime, time
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from feelwire.errors import InvalidInputError
from feelwire_workers.files.options import FileOptions
from feelwire_workers.files.tables import (
    HEADER_WITHIN,
    Cells,
    Row,
    find_header,
    named_rows,
    no_header,
)
from feelwire_workers.incoming import BadRow

MAX_HELD_BYTES = 500_000_000
"""Sheets stream, but the other parts, the table of distinct texts above all, are held whole."""


def workbook_rows(stream: IO[bytes], options: FileOptions) -> Iterator[Row | BadRow]:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
    with ExitStack() as stack:
        if not stream.seekable():
            copy = stack.enter_context(TemporaryFile())
            shutil.copyfileobj(stream, copy)
            stream = copy
        try:
            _check_size(stream)
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            yield from _rows(stack.enter_context(closing(book)).worksheets, options)
        except (InvalidInputError, MemoryError):
            raise
        except Exception as error:  # openpyxl has no error of its own for a damaged file
            raise InvalidInputError(
                f"it is not a readable .xlsx workbook ({error}): unzip an archive, or save "
                "another kind of workbook as .xlsx with no password"
            ) from None


def _check_size(stream: IO[bytes]) -> None:
    with ZipFile(stream) as archive:
        parts = [part for part in archive.infolist() if "/worksheets/" not in part.filename]
    if sum(part.file_size for part in parts if part.filename.endswith(".xml")) > MAX_HELD_BYTES:
        raise InvalidInputError(f"its texts exceed {MAX_HELD_BYTES:,} bytes: save it as CSV")


def _rows(sheets: list[Any], options: FileOptions) -> Iterator[Row | BadRow]:
    if options.sheet:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        sheets = [sheet for sheet in sheets if sheet.title.casefold() == options.sheet.casefold()]
        if not sheets:
            raise InvalidInputError(f"there is no sheet {options.sheet!r} among {titles}")
    tops = [[cells for _, cells in islice(_cells(sheet), HEADER_WITHIN)] for sheet in sheets]
    found = [
        (sheet, header)
        for sheet, top in zip(sheets, tops, strict=True)
        if (header := find_header(top, options))
    ]
    if not found:
        raise no_header([row for top in tops for row in top], options)
    if len(found) > 1:
        titles = ", ".join(repr(sheet.title) for sheet, _ in found)
        raise InvalidInputError(f"the sheets {titles} all hold posts: choose one with --sheet")
    ((sheet, header),) = found
    # A note beside the table shifts no cell, as an unquoted comma in a CSV file does.
    width = len(header.names)
    body = islice(_cells(sheet), 1 - header.height, None)
    return named_rows(((n, [*row, *[""] * width][:width]) for n, row in body), header, options)


def _cells(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    """A cell as a CSV file would hold it, with a date in ISO form and every digit of a number."""
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, float) and cell >= 1e15:
        return f"{cell:.16e}"
    text = "" if cell is None else str(cell)
    if "_x" in text:  # some writers escape each half of an emoji
        return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text
