"""The watchlist: what to track, whose posts to leave out, and how to alert."""

import re
import tomllib
from collections.abc import Iterable
from typing import Any, Literal, get_args
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from feelwire.errors import InvalidInputError
from feelwire.records import Match
from feelwire.targets import Matcher, Target

Sensitivity = Literal["low", "normal", "high"]

_LISTS = ("aliases", "handles", "hashtags", "cashtags", "exclude", "ignore_authors")
_BETWEEN_TAGS = re.compile(r"(?<=\w)\s+(?=[@#$]\w)")
_PROFILE_LINK = re.compile(r"^https?://[^/]+/(?:profile/)?@?([\w.-]+)/?(?:\?.*)?$")


class Alerting(Struct, frozen=True):
    """A target's own alert settings. None leaves the choice to the general settings."""

    sensitivity: Sensitivity | None = None
    muted: bool = False
    webhook: str | None = None


class Entry(Target, frozen=True):
    """One [[target]] table."""

    ignore_authors: tuple[str, ...] = ()
    backfill: bool = False
    sensitivity: Sensitivity | None = None
    muted: bool = False
    webhook: str | None = None


class Watchlist:
    """Entries and plain names. A name that an entry already has adds nothing."""

    def __init__(self, entries: Iterable[Entry] = (), names: Iterable[str] = ()) -> None:
        self.entries: dict[str, Entry] = {}
        for entry in entries:
            if (other := self.entries.setdefault(entry.stable_id, entry)) is not entry:
                raise InvalidInputError(
                    f"targets {other.name!r} and {entry.name!r} have the same id, "
                    f"{entry.stable_id!r}: merge them, or give each an id of its own"
                )
        listed = {Target(entry.name).stable_id for entry in self.entries.values()}
        for entry in map(Entry, names):
            if entry.stable_id not in listed:
                self.entries.setdefault(entry.stable_id, entry)
        self.matcher = Matcher(self.entries.values())
        self.ignored_authors: dict[str, set[str]] = {}
        """For each author, the ids of the targets that ignore it."""
        for target_id, entry in self.entries.items():
            for author in entry.ignore_authors:
                self.ignored_authors.setdefault(_author(author), set()).add(target_id)

    def alerting(self, target_id: str) -> Alerting:
        entry = self.entries.get(target_id)
        return Alerting(entry.sensitivity, entry.muted, entry.webhook) if entry else Alerting()

    def without_ignored(self, matches: tuple[Match, ...], *author: str | None) -> tuple[Match, ...]:
        """The matches whose targets do not ignore this author, given by its id and its names."""
        for name in author:
            if name and (ignoring := self.ignored_authors.get(_author(name))):
                matches = tuple(match for match in matches if match.target_id not in ignoring)
        return matches


def parse_watchlist(text: str, names: Iterable[str] = ()) -> Watchlist:
    """The targets of a TOML document, followed by `names`."""
    try:
        document = _plain_keys(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInputError(
            f"it is not valid TOML: {error}; begin each target with [[target]], then write lines "
            'like name = "Acme", with straight quotes, or muted = true'
        ) from None
    if str(document.pop("version", 1)) != "1":
        raise InvalidInputError("its version must be 1")
    tables = document.pop("target" if "target" in document else "targets", [])
    if document or not isinstance(tables, list):
        unexpected = next(iter(document), "target")
        raise InvalidInputError(f"unexpected {unexpected!r}: begin each target with [[target]]")
    return Watchlist([_entry(number, table) for number, table in enumerate(tables, 1)], names)


def _entry(number: int, table: object) -> Entry:
    if not isinstance(table, dict):
        table = {"name": table}
    fields = {key: _tidy(key, value) for key, value in _plain_keys(table).items()}
    where = f"target {number}" + (f" ({fields['name']!r})" if "name" in fields else "")
    for key in fields:
        if key not in Entry.__struct_fields__:
            known = ", ".join(Entry.__struct_fields__)
            raise InvalidInputError(f"{where} has an unknown key {key!r}; the keys are {known}")
        if key in _LISTS and isinstance(fields[key], str):
            raise InvalidInputError(f'{where}: {key} must be a list; write ["one", "two"]')
    if fields.get("sensitivity", "normal") not in get_args(Sensitivity):
        raise InvalidInputError(f"{where}: the sensitivity must be low, normal or high")
    try:
        entry = msgspec.convert(fields, Entry, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"{where}: {error}") from None
    if entry.webhook is not None and not _is_web_address(entry.webhook):
        # The address is a secret, so the message leaves it out.
        raise InvalidInputError(f"{where}: the webhook must be an http:// or https:// address")
    for word in (*entry.handles, *entry.hashtags, *entry.cashtags, *entry.ignore_authors):
        if "," in word or not word.strip():
            raise InvalidInputError(f'{where}: {word!r} is not one name; write ["one", "two"]')
    return entry


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain = {key.strip().lower().replace("-", "_"): value for key, value in table.items()}
    if len(plain) < len(table):
        raise InvalidInputError(f"a key is given twice among {', '.join(table)}")
    return plain


def _tidy(key: str, value: Any) -> Any:
    if key in _LISTS:
        if isinstance(value, str) and "," in value:
            return value  # one term or several? It is refused as not a list.
        terms = [_tidy("name", item) for item in (value if isinstance(value, list) else [value])]
        if key in ("handles", "hashtags", "cashtags") and all(type(term) is str for term in terms):
            # As they are pasted: "#one #two", or the link to a profile.
            return [_PROFILE_LINK.sub(r"\1", tag) for t in terms for tag in _BETWEEN_TAGS.split(t)]
        return terms
    if key in ("name", "id") and type(value) is int:
        return str(value)
    if isinstance(value, str):
        return value.strip().lower() if key == "sensitivity" else value.strip()
    return value


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)


def _author(name: str) -> str:
    return name.strip().removeprefix("@").casefold()
