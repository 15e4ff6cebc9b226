"""The plain form in which names are looked for, and the way back to a post's own characters."""

import re
from collections.abc import Callable
from functools import lru_cache

from feelwire.text import fold

_UNUSUAL = re.compile(r"[^ -~]")
_IRREGULAR = re.compile(r"[^!-~](?:[^!-~]+|(?<! ))")  # all but ASCII and its single spaces
_SPACES = re.compile(r"  +")
# What Unicode's decomposition leaves different: stroked letters, hyphens, and the soft hyphen.
_LOOKALIKES = str.maketrans("øłđħı\u2010\u2013", "oldhi--", "\xad")


def searchable(name: str) -> str:
    """Ids are made of this, so it can never fold more than it does."""
    return fold_for_matching(name, _plain_character).strip()


def _plain_character(character: str) -> str:
    if character.isspace():
        return " "
    if "\ud800" <= character <= "\udfff":  # half an emoji
        return "?"
    # "™" folds to "tm", which would join the word before it.
    return character if character in "™℠" else fold(character).lower()


@lru_cache(maxsize=1 << 14)
def _fold_character(character: str) -> str:
    return "'" if character == "´" else _plain_character(character).translate(_LOOKALIKES)


def fold_for_matching(text: str, fold_character: Callable[[str], str] = _fold_character) -> str:
    """Plain lower-case letters, with single spaces."""
    if not (text.isascii() and text.isprintable()):
        text = _UNUSUAL.sub(lambda found: fold_character(found[0]), text)
    return (_SPACES.sub(" ", text) if "  " in text else text).lower()


def origins_of(text: str, folded: str, last: int) -> list[int] | None:
    """The place in `text` of each character of `folded` up to `last`; None if none has moved."""
    start = text[: last + 1]
    if start.isascii() and start.lower() == folded[: last + 1]:
        return None
    origins: list[int] = []
    plain = 0
    for run in _IRREGULAR.finditer(text):
        origins += range(plain, run.start())
        if len(origins) > last:
            return origins
        previous, plain = "", run.end()
        for origin, piece in enumerate(map(_fold_character, run[0]), run.start()):
            for character in piece:
                if not character == previous == " ":
                    origins.append(origin)
                previous = character
    return [*origins, *range(plain, len(text) + 1)]
