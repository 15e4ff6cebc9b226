"""The records that cross an interface: the library's results and the topics' values."""

import hashlib
from datetime import datetime
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

MAX_POST_LENGTH = 25_000

Polarity = Literal["negative", "neutral", "positive"]
Emotion = Literal["anger", "disgust", "fear", "sadness", "joy", "surprise", "none"]
POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
EMOTIONS: tuple[Emotion, ...] = get_args(Emotion)

Span = tuple[int, int]
"""Character offsets into a post's text, end exclusive."""

Name = Annotated[str, Meta(min_length=1, max_length=512)]
Text = Annotated[str, Meta(max_length=MAX_POST_LENGTH)]
Time = Annotated[datetime, Meta(tz=True)]
Revision = Annotated[int, Meta(ge=0)]


def post_key(source: str, first_id: str) -> str:
    """The key shared by every version of a post, so that repeats and edits are upserts."""
    return f"{source}:{first_id}"


def author_hash(source: str, author_id: str) -> str:
    """What records carry in place of an account's id."""
    return hashlib.blake2b(f"{source}:{author_id}".encode(), digest_size=12).hexdigest()


class Phrase(Struct, frozen=True, gc=False):
    """A stretch of a post's text."""

    text: str
    start: int
    end: int

    @classmethod
    def cut(cls, text: str, span: Span | None) -> "Phrase | None":
        return None if span is None else cls(text[span[0] : span[1]], span[0], span[1])


class Match(Struct, frozen=True, gc=False):
    """Where one target is mentioned in one post."""

    target: Name
    target_id: Name
    mentions: tuple[Span, ...]


class Opinion(Struct, frozen=True, kw_only=True, gc=False):
    """One target in one post. `target` is None for an opinion of the post as a whole."""

    schema: Literal[1] = 1
    post_id: str | None
    source: str | None
    created_at: Time | None
    text: str
    target: str | None
    target_id: str | None
    mentions: tuple[Span, ...]
    polarity: Polarity
    confidence: float
    score: float
    emotion: Emotion
    cue: Phrase | None
    cause: Phrase | None
    model: str


class Record(Struct, frozen=True, kw_only=True, tag_field="kind", gc=False):
    """A topic's value."""

    schema: Literal[1] = 1


class Post(Record, frozen=True, kw_only=True, tag="post"):
    """One version of a post. `source` is a platform ("x", "bluesky") or names a data set."""

    source: Name
    id: Name
    text: Text
    created_at: Time
    first_id: Name | None = None  # set on an edit that has an id of its own
    revision: Revision = 0  # a higher revision replaces a lower one
    author: Name | None = None  # from `author_hash`
    earlier_edits: tuple[Name, ...] = ()  # the ids between `first_id` and `id`
    restores: int | None = None  # on a repair: when its version was ingested, in milliseconds
    matches: tuple[Match, ...] | None = None  # None leaves the matching to the scorer

    @property
    def key(self) -> str:
        return post_key(self.source, self.first_id or self.id)


class Repost(Record, frozen=True, kw_only=True, tag="repost"):
    """Adds one to the reach of the post whose key is `original`."""

    source: Name
    id: Name
    original: Name
    created_at: Time

    @property
    def key(self) -> str:
        return post_key(self.source, self.id)


class Deletion(Record, frozen=True, kw_only=True, tag="deletion"):
    """Erases every version of a post, for good."""

    key: Name


class AccountDeletion(Record, frozen=True, kw_only=True, tag="account_deletion"):
    """Erases every post by an author, for good."""

    author: Name

    @property
    def key(self) -> str:
        return account_key(self.author)


def account_key(author: str) -> str:
    return f"account:{author}"


class ScoredPost(Record, frozen=True, kw_only=True, tag="opinions"):
    """All the opinions in one revision of a post; it replaces any earlier value of its key."""

    source: Name
    id: Name
    created_at: Time
    first_id: Name | None = None
    revision: Revision = 0
    author: Name | None = None
    earlier_edits: tuple[Name, ...] = ()
    restores: int | None = None
    opinions: tuple[Opinion, ...]

    @property
    def key(self) -> str:
        return post_key(self.source, self.first_id or self.id)


class Sample(Record, frozen=True, kw_only=True, tag="sample"):
    """A post labelled by its writer's emoticon or emoji, which is still in `text`."""

    text: Text
    label: Literal["negative", "positive"]
    author: Name | None = None


class FileDrained(Record, frozen=True, kw_only=True, tag="drained"):
    """Follows a file's last sample, so that what was learned from the file is published."""

    source: Name


class DeadLetter(Record, frozen=True, kw_only=True, tag="dead_letter"):
    """A record that could not be used, and why."""

    reason: str
    failed_at: Time
    origin: str  # where it was read: a topic's partition and offset, or a source's line
    topic: str | None = None  # None for a source's line, which never was in a topic
    key: str | None = None
    value: str | None = None
    truncated: bool = False


SampleEvent = Sample | FileDrained
"""A value of the `samples` topic."""

PostEvent = Post | Repost | Deletion | AccountDeletion
"""A value of the `posts` topic."""

OpinionEvent = ScoredPost | Repost | AccountDeletion
"""A value of the `opinions` topic. A deleted post has a null value."""
