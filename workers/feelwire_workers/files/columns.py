"""Which column holds what."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from feelwire.errors import InvalidInputError
from feelwire_workers.files.options import FileOptions

NO_COLUMN = "none"
BLANKS = {"", "-", "n/a", "#n/a", "na", "nan", "nat", "none", "null"}
"""What people, R and pandas write for an empty cell, in lower case."""

# Each role's usual names, in ranks. A lower rank counts only where no higher one is present.
_USUAL = {
    "text": (
        "fulltext",
        "text",
        "tweettext posttext reviewtext commenttext messagetext rawcontent",
        "tweet tweets post posts content message messages body comment comments review reviews "
        "feedback caption sentence",
    ),
    "id": ("idstr", "tweetid postid statusid", "id", "reviewid commentid messageid uri"),
    "date": (
        "createdat",
        "tweetcreated createdutc created createddate creationdate postedat publishedat",
        "datetime timestamp",
        "date postdate tweetdate reviewdate posted published",
        "time",
    ),
    "author": (
        "username",
        "authorusername",
        "screenname",
        "handle",
        "author",
        "user",
        "authorid",
        "userid",
    ),
    "language": ("lang", "language", "langs"),
}
_RANKS = {role: [set(rank.split()) for rank in ranks] for role, ranks in _USUAL.items()}
_ROLES = {name: role for role, ranks in _RANKS.items() for rank in ranks for name in rank}


class Columns(NamedTuple):
    """Names as `plain_name` gives them; None where the file has no such column."""

    text: str
    id: str | None
    date: str | None
    time: str | None  # the time of day, in a column beside the date's
    author: str | None
    language: str | None


def plain_name(name: object) -> str:
    """One form for "Created At", "created_at" and "createdAt"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def roles(names: Iterable[str], options: FileOptions) -> set[str]:
    """The roles that these plain names could fill."""
    names = set(names)
    found = {_ROLES[name] for name in names if name in _ROLES}
    for role, chosen in _chosen(options).items():
        found = found | {role} if plain_name(chosen) in names else found - {role}
    return found


def find_columns(names: Iterable[str], options: FileOptions) -> Columns:
    names = list(names)
    text, post_id, date, author, language = (_find(role, names, options) for role in _RANKS)
    if text is None:
        raise InvalidInputError(no_text_column(names, options))
    time = "time" if "time" in names and date not in (None, "time") else None
    return Columns(text, post_id, date, time, author, language)


def no_text_column(names: Iterable[object], options: FileOptions) -> str:
    shown = ", ".join(repr(str(name)[:30]) for name in list(names)[:20])
    if options.text_column:
        return f"there is no column {options.text_column!r} among {shown}"
    return f"there is no text column among {shown}: name it with --text-column"


def _find(role: str, names: list[str], options: FileOptions) -> str | None:
    chosen = _chosen(options).get(role)
    if chosen == NO_COLUMN:
        return None
    for rank in [{plain_name(chosen)}] if chosen else _RANKS[role]:
        found = [name for name in names if name in rank]
        if len(found) > 1 and role != "language":
            fix = "rename one" if found[0] == found[1] else f"choose with --{role}-column"
            raise InvalidInputError(f"both {found[0]!r} and {found[1]!r} may be the {role}: {fix}")
        if found:
            return found[0]
    if chosen:
        raise InvalidInputError(f"there is no column {chosen!r} for --{role}-column")
    return None


def _chosen(options: FileOptions) -> dict[str, str]:
    given = {
        "text": options.text_column,
        "id": options.id_column,
        "date": options.date_column,
        "author": options.author_column,
    }
    return {role: name for role, name in given.items() if name}
