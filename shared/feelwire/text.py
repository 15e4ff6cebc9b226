"""A tweet-aware tokeniser that keeps character offsets."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

LINK_WORD = "<link>"
HANDLE_WORD = "<user>"
NUMBER_WORD = "<number>"
MAX_WORD_LENGTH = 40

# A bare "a.b" counts as a link only with a path or a well-known ending, because people also
# leave out the space after a full stop. Lengths are bounded to keep the search linear.
_ENDINGS = "com|net|org|edu|gov|io|co|uk|ly|tv|app|dev|info|social|xyz|example"
_HOST = r"[A-Za-z0-9-]{1,63}+(?:\.[A-Za-z0-9-]{1,63}+){0,6}"
LINK = (
    r"(?i:https?:/|(?<!\w)www\.)\S+"
    rf"|(?<![\w.+-])[\w.+-]{{1,64}}+@{_HOST}\.[A-Za-z]{{2,24}}\b"
    rf"|(?<![\w-]){_HOST}\.(?:[a-z]{{2,24}}/\S*|(?:{_ENDINGS})\b)"
)
EMOTICON = (
    r"(?:>?[:;=]['’]?-?(?:\)+|\(+|[\]\[]|[DPpO/\\|*]++(?!\w))|</?3++(?!\d)"
    r"|(?<![\w)])[()]-?:(?!\S)|\^[_.-]?\^|-_+-|(?<!\w)(?:[xX]D+|T_T)(?!\w))"
)
_PICTURE = r"[\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]"
_VARIANT = r"[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]"
EMOJI = rf"[\U0001f1e6-\U0001f1ff]{{2}}|{_PICTURE}{_VARIANT}*(?:\u200d{_PICTURE}{_VARIANT}*)*"
_LETTER = r"[\w\u0300-\u036f]"
# Only a short cut: words and marks that none of the slower patterns could carry further.
_PLAIN = r"""#?[A-Za-z]++(?=[\s,!?")/]|[.:]?\Z)|[,"]"""
_ENTITIES = {"&amp;": "&", "&quot;": '"', "&lt;": "<", "&gt;": ">"}

# No token holds white space or looks past it, so a text can be tokenised a piece at a time.
_TOKEN = re.compile(
    rf"(?=\S)(?:{_PLAIN}|{LINK}|{EMOTICON}|@{_HOST}\.(?:{_ENDINGS})\b"
    rf"|\d++(?:[.,:]\d+)+|[@#]?{_LETTER}+(?:['’ʼ]{_LETTER}+)*|{EMOJI}|\.{{2,}}|!+|\?+"
    rf"|{'|'.join(_ENTITIES)}|[^\u200b-\u200f\ufe0f\ufeff])"
)
_TOKEN_OR_GAP = re.compile(rf"{_TOKEN.pattern}|(?s:.)")
_LINK = re.compile(LINK)
_DECORATION = re.compile(rf"{_VARIANT}|[\u0300-\u036f]")
_NUMBER = re.compile(r"\d[\d.,:]*")
_STRETCH = re.compile(r"(.)\1{2,}")
_STRAIGHT_QUOTES = str.maketrans("‘’ʼ“”", "'''\"\"")


class Token(NamedTuple):
    word: str
    start: int
    end: int


def fold(text: str) -> str:
    """Plain lower-case letters and straight quotes in place of styled, accented or curly ones."""
    if text.isascii():
        return text.lower()
    plain = unicodedata.normalize("NFKD", text.translate(_STRAIGHT_QUOTES)).casefold()
    return _DECORATION.sub("", plain)


def normalise(token: str) -> str:
    """The vocabulary's form of a token: "#Sooooo" and "𝐬𝐨𝐨" both become "soo"."""
    # Caching long tokens would let a stream of them fill the memory.
    return _cached_form(token) if len(token) <= MAX_WORD_LENGTH else normal_form(token)


def normal_form(token: str) -> str:
    """`normalise` for a caller that has a cache of its own."""
    if len(token) > 1 and token[0] == "@":
        return HANDLE_WORD
    if token[0].isdigit() and _NUMBER.fullmatch(token):
        return NUMBER_WORD
    if ("." in token or "/" in token) and _LINK.fullmatch(token):
        return LINK_WORD
    # Some accents and ligatures fold to text with spaces in it.
    folded = _ENTITIES.get(token) or fold(token.removeprefix("#")).replace(" ", "")
    return (_STRETCH.sub(_twice, folded) or token)[:MAX_WORD_LENGTH]


def _twice(stretch: re.Match[str]) -> str:
    return stretch[1] * 2


_cached_form = lru_cache(maxsize=1 << 16)(normal_form)


def cut(text: str) -> list[str]:
    """The tokens as they are written, and each character between them."""
    return _TOKEN_OR_GAP.findall(text)


def tokenize(text: str) -> list[Token]:
    return [Token(normalise(found[0]), *found.span()) for found in _TOKEN.finditer(text)]


def words(text: str) -> list[str]:
    """The words of `tokenize`, for callers that need no offsets."""
    return list(map(normalise, _TOKEN.findall(text)))


def link_spans(text: str) -> list[tuple[int, int]]:
    """Where the links, domain names and mail addresses are."""
    return [found.span() for found in _LINK.finditer(text)]
