"""Tracked targets, and finding their mentions in a post."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick
from msgspec import Struct

from feelwire.errors import InvalidInputError
from feelwire.records import Match, Span
from feelwire.text import fold, link_spans

MAX_NAME_LENGTH = 200

_WORD_BEFORE = re.compile(r"(?<=\w)|(?<=\w')")
_WORD_AFTER = re.compile(r"\w|'(?!(?:s|d|ll|ve|re)\b)\w")
_MAY_HOLD_LINK = re.compile(r"\.\w|://")
_ODD_SPACING = re.compile(r"[\t-\r]|  ")


class Target(Struct, frozen=True):
    """Something to track. A name or alias also matches after @ or #, with its spaces left out."""

    name: str
    id: str = ""  # keeps the target's history across a rename; by default the folded name
    aliases: tuple[str, ...] = ()
    handles: tuple[str, ...] = ()
    hashtags: tuple[str, ...] = ()
    cashtags: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    case_sensitive: bool = False

    @property
    def stable_id(self) -> str:
        return self.id or _searchable(self.name)


class _Term(NamedTuple):
    target: int
    excludes: bool = False
    exact: str | None = None  # the spelling that a case-sensitive target demands
    tag_only: bool = False


class Matcher:
    """Finds each target independently of the others, in one pass however many there are."""

    def __init__(self, targets: Iterable[str | Target]) -> None:
        by_id: dict[str, Target] = {}
        for given in targets:
            target = Target(given) if isinstance(given, str) else given
            by_id.setdefault(target.stable_id, target)
        self.targets = tuple(by_id.values())
        self._ids = tuple(by_id)
        terms: dict[str, list[_Term]] = defaultdict(list)
        for index, target in enumerate(self.targets):
            for pattern, term in _terms(index, target):
                terms[pattern].append(term)
        self._terms = list(terms.values())
        self._automaton = AhoCorasick(list(terms))

    def find(self, text: str) -> tuple[Match, ...]:
        """The targets that `text` mentions, in the order in which they were given."""
        folded, origins = _fold_with_origins(text)
        hits = self._automaton.find_matches_as_indexes(folded, overlapping=True)
        if not hits:
            return ()
        links = link_spans(text) if _MAY_HOLD_LINK.search(text) else []
        mentions: dict[int, list[Span]] = defaultdict(list)
        exclusions: dict[int, list[Span]] = defaultdict(list)
        for pattern, start, end in hits:
            if _WORD_BEFORE.match(folded, start) or _WORD_AFTER.match(folded, end):
                continue
            tagged = folded[start - 1 : start] in ("@", "#")
            span = (origins[start], origins[end - 1] + 1) if origins else (start, end)
            if links and _inside_link(span, links):
                continue
            for term in self._terms[pattern]:
                if tagged or not (term.tag_only or _miscased(term, text, span)):
                    (exclusions if term.excludes else mentions)[term.target].append(span)
        return tuple(
            Match(self.targets[index].name, self._ids[index], spans)
            for index in sorted(mentions)
            if (spans := _resolve(mentions[index], exclusions.get(index)))
        )


def _terms(index: int, target: Target) -> Iterable[tuple[str, _Term]]:
    for name in (target.name, *target.aliases):
        pattern = _pattern(name, target)
        exact = " ".join(name.split()) if target.case_sensitive and name[0] not in "@#" else None
        yield pattern, _Term(index, exact=exact)
        parts = re.findall(r"\w+", pattern.replace("'", ""))
        if parts and pattern[0].isalnum() and pattern[-1].isalnum():
            for joined in {"".join(parts), "_".join(parts)} - {pattern}:
                yield joined, _Term(index, tag_only=True)
    for sigil, tags in (("@", target.handles), ("#", target.hashtags), ("$", target.cashtags)):
        for tag in tags:
            yield sigil + _pattern(tag.strip().removeprefix(sigil), target), _Term(index)
    for phrase in target.exclude:
        yield _pattern(phrase, target), _Term(index, excludes=True)


def _pattern(name: str, target: Target) -> str:
    pattern = _searchable(name)
    if not pattern.strip("@#$"):
        raise InvalidInputError(f"target {target.name!r} has an empty name or term")
    if max(len(name), len(target.stable_id)) > MAX_NAME_LENGTH:
        raise InvalidInputError(
            f"target {target.name[:40]!r} has a term of more than {MAX_NAME_LENGTH} characters"
        )
    return pattern


def _searchable(name: str) -> str:
    return _fold_with_origins(name)[0].strip()


@lru_cache(maxsize=1 << 14)
def _fold_character(character: str) -> str:
    if character.isspace():
        return " "
    # "™" folds to "tm", which would join the word before it.
    return character if character in "™℠" else fold(character)


def _fold_with_origins(text: str) -> tuple[str, Sequence[int] | None]:
    """Folded text with single spaces, and each character's place in `text` where that differs."""
    if text.isascii() and not _ODD_SPACING.search(text):
        return text.lower(), None
    pieces = list(map(_fold_character, text))
    folded = "".join(pieces)
    if len(folded) == len(text) and "" not in pieces and "  " not in folded:
        return folded, None
    kept: list[str] = []
    origins: list[int] = []
    for origin, piece in enumerate(pieces):
        if piece and not (piece == " " and kept and kept[-1] == " "):
            kept.append(piece)
            origins += [origin] * len(piece)
    return "".join(kept), origins


def _miscased(term: _Term, text: str, span: Span) -> bool:
    if term.exact is None:
        return False
    written = " ".join(text[span[0] : span[1]].split())
    return [c.isupper() for c in written if c.isalpha()] != [
        c.isupper() for c in term.exact if c.isalpha()
    ]


def _inside_link(span: Span, links: list[Span]) -> bool:
    """A target that is itself a domain, such as Booking.com, may cover a whole link."""
    before = bisect_right(links, span[1] - 1, key=lambda link: link[0])
    if not before:
        return False
    start, end = links[before - 1]
    return span[0] < end and (span[0] > start or span[1] < end)


def _resolve(spans: list[Span], exclusions: list[Span] | None) -> tuple[Span, ...]:
    """Merge overlapping mentions, then apply the exclusions.

    An excluding phrase that holds a mention ("apple pie") cancels that mention alone. One that
    stands elsewhere in the post ("recipe") cancels them all.
    """
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    cancelled: set[Span] = set()
    for start, end in exclusions or ():
        first = bisect_right(merged, start, key=lambda span: span[1])
        held = merged[first : bisect_right(merged, end - 1, key=lambda span: span[0])]
        if not held:
            return ()
        cancelled.update(held)
    return tuple(span for span in merged if span not in cancelled)
