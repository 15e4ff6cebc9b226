"""The flags of the commands that read labelled data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

LabelledFile = Annotated[
    str | None,
    Argument(help="Rows with a text, a target and a label; - for standard input.", metavar="FILE"),
]
DataFolder = Annotated[
    Path | None, Option(help="The folder of public sets, in place of a FILE.", metavar="DIR")
]
LabelColumn = Annotated[str | None, Option(help="The label's column, if its name is unusual.")]
TargetColumn = Annotated[str | None, Option(help="Likewise for the target.")]
OneTarget = Annotated[
    str | None, Option("--track", help="The target of rows that name none.", metavar="NAME")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]


def check_one_source(file: str | None, data: Path | None) -> None:
    from feelwire.errors import InvalidInputError

    if (file is None) == (data is None):
        raise InvalidInputError("give either a FILE of labelled rows, or --data DIR")
    if data and not data.is_dir():
        raise InvalidInputError(f"there is no folder {data}")
