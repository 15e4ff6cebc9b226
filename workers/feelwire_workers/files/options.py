"""What a user can say about a file. Importing this must stay cheap, for `--help`."""

from typing import Literal, NamedTuple

Format = Literal["jsonl", "json", "csv", "xlsx", "lines"]
DateOrder = Literal["dmy", "mdy"]
OutputFormat = Literal["table", "jsonl", "csv"]


class FileOptions(NamedTuple):
    """None means: work it out from the file."""

    input_format: Format | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    date_column: str | None = None
    author_column: str | None = None
    date_order: DateOrder | None = None
    timezone: str = "UTC"


DEFAULT_OPTIONS = FileOptions()
