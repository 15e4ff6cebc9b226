"""What files and live sources yield, before it is matched."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

from feelwire.errors import InvalidInputError
from feelwire.records import MAX_POST_LENGTH, AccountDeletion, Deletion, Match, Post, author_hash

MAX_LINE_LENGTH = 8_000_000
MAX_ID_LENGTH = 400
YEARS = range(1970, 2101)

# The three-letter codes are X's, for posts that hold only handles, tags, links or emoji.
_NO_LANGUAGE = {"", "und", "zxx", "art", "qam", "qct", "qht", "qme", "qst", "unknown", "undefined"}
_ENGLISH = {"en", "eng", "english"}


class Draft(Struct, gc=False):
    """One version of a post. A repost is its original's draft, with `repost_id` set."""

    source: str
    id: str
    text: str
    created_at: datetime | None = None
    author_id: str | None = None
    author_name: str | None = None
    english: bool = True
    first_id: str | None = None
    revision: int = 0
    edited: bool = False
    repost_id: str | None = None
    reposted_at: datetime | None = None
    sampled: bool = False  # read before, so that it must not be learned from again
    earlier_edits: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.text) > MAX_POST_LENGTH:
            raise InvalidInputError(
                f"a post may have {MAX_POST_LENGTH:,} characters, "
                f"and this one has {len(self.text):,}"
            )
        check_id(self.id)

    def post(self, matches: tuple[Match, ...], now: datetime) -> Post:
        return Post(
            source=self.source,
            id=self.id,
            text=self.text,
            created_at=self.created_at or now,
            first_id=self.first_id,
            revision=self.revision,
            author=self.author(),
            earlier_edits=self.earlier_edits,
            matches=matches,
        )

    def author(self) -> str | None:
        account = self.author_id or self.author_name
        return author_hash(self.source, account) if account else None


class Notice(Struct, frozen=True, gc=False):
    """A line that is in order but is no post: a like, a rate-limit notice, an empty page."""


class BadRow(Struct, gc=False):
    """Input that cannot be used. `line` is 0 where it came from no file."""

    reason: str
    raw: str = ""
    line: int = 0


Item = Draft | Deletion | AccountDeletion | Notice | BadRow


def check_id(post_id: str) -> str:
    if not 0 < len(post_id) <= MAX_ID_LENGTH:
        raise InvalidInputError(f"a post's id must have from 1 to {MAX_ID_LENGTH} characters")
    return post_id


def may_be_english(tags: Iterable[str]) -> bool:
    """False only if the source names a post's languages, and English is not among them."""
    named = {_language(tag[:16]) for tag in tags} - _NO_LANGUAGE
    return not named or not named.isdisjoint(_ENGLISH)


@lru_cache(maxsize=1024)
def _language(tag: str) -> str:
    return tag.strip().lower().replace("_", "-").replace(" ", "-").partition("-")[0]
