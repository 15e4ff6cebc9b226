"""The flags of every command that reads a user's file."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, Literal

from typer import Option

from feelwire_workers.files.options import DEFAULT_OPTIONS, FileOptions

_HELP = {
    "input_format": "By default, told from the content. csv covers tabs and semicolons.",
    "encoding": "Such as cp1252 or utf-16.",
    "sheet": "The workbook's sheet, if several hold posts.",
    "text_column": "The column or key of the text, if its name is unusual.",
    "id_column": "Likewise for the id; none to have none.",
    "date_column": "Likewise for the date.",
    "author_column": "Likewise for the author.",
    "date_order": "Whether 01/02/2027 has the day or the month first.",
    "timezone": "The zone of dates that state none, such as Europe/London.",
}

PostsFile = Annotated[
    str | None,
    Option("--file", help="Read this file, or - for standard input.", metavar="FILE"),
]
LiveSource = Annotated[
    Literal["bluesky", "x"] | None, Option(help="The live source; bluesky by default.")
]
Dataset = Annotated[
    str | None,
    Option(
        help="Files given the same name share their ids, so a row in both counts once.",
        metavar="NAME",
    ),
]


def with_file_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's `file_options: FileOptions` parameter into one flag for each field."""

    @wraps(command)
    def run(**given: Any) -> None:
        options = FileOptions(*(given.pop(name) for name in FileOptions._fields))
        command(**given, file_options=options)

    flags = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=getattr(DEFAULT_OPTIONS, name),
            annotation=Annotated[kind, Option(help=_HELP[name])],
        )
        for name, kind in FileOptions.__annotations__.items()
    ]
    own = [p for p in signature(command).parameters.values() if p.name != "file_options"]
    run.__signature__ = signature(command).replace(parameters=own + flags)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + flags}
    return run
