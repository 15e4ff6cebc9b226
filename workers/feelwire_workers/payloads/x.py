"""Posts and deletions in X's payloads: v1.1, v2, twarc's flattened form and account archives."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct

from feelwire.errors import InvalidInputError
from feelwire.records import AccountDeletion, Deletion, author_hash, post_key
from feelwire_workers.incoming import YEARS, BadRow, Draft, Item, Notice, check_id, may_be_english
from feelwire_workers.payloads.decoding import decode

SOURCE = "x"

# A retweet that comes without its original has only the start of the text. That ranks below
# every real version, so that it never replaces one.
_CUT_REVISION, _FIRST_REVISION = 0, 1
_MAX_EDITS = 100  # X allows five. Without a limit, a post could outgrow a topic's record.

_RETWEET_PREFIX = re.compile(r"RT @(\w+): ")
_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTHS = {name: f"{number:02}" for number, name in enumerate(_MONTH_NAMES, 1)}

Id = str | int


class _Named(Struct, gc=False):
    """A user, or the post that a notice is about."""

    id: Id | None = None
    id_str: str | None = None
    username: str | None = None
    screen_name: str | None = None

    @property
    def key(self) -> str:
        return self.id_str or str(self.id or "")


class _LongText(Struct, gc=False):
    text: str | None = None
    full_text: str | None = None


class _Subject(Struct, gc=False):
    status: _Named | None = None
    tweet: _Named | None = None
    user: _Named | None = None


class _History(Struct, gc=False):
    edit_tweet_ids: list[Id] | None = None


class Tweet(Struct, gc=False):
    """X's documents spell some fields in two ways, with "tweet" and with "post"."""

    id: Id | None = None
    id_str: str | None = None
    text: str | None = None
    full_text: str | None = None
    created_at: str | None = None
    lang: str | None = None
    author_id: Id | None = None
    author: _Named | None = None
    user: _Named | None = None
    extended_tweet: _LongText | None = None
    note_tweet: _LongText | None = None
    note_post: _LongText | None = None
    edit_history: _History | None = None
    edit_history_tweet_ids: list[Id] | None = None
    edit_history_post_ids: list[Id] | None = None
    retweeted_status: "Tweet | None" = None
    referenced_tweets: "list[Tweet] | None" = None
    referenced_posts: "list[Tweet] | None" = None
    type: str | None = None  # of a reference
    delete: _Subject | None = None
    user_delete: _Subject | None = None

    @property
    def key(self) -> str:
        return self.id_str or ("" if self.id is None else str(self.id))


class Includes(Struct, gc=False):
    tweets: list[Tweet] = []
    posts: list[Tweet] = []
    users: list[_Named] = []


class Meta(Struct, gc=False):
    result_count: int | None = None
    next_token: str | None = None


class Message(Tweet, gc=False):
    """A line of a stream, a page of a search, or a bare tweet."""

    data: Tweet | list[Raw] | None = None  # a page's posts stay raw, so that a bad one stands alone
    statuses: list[Raw] | None = None
    tweet: Tweet | None = None
    includes: Includes | None = None
    meta: Meta | None = None
    errors: list[dict[str, Any]] | None = None
    limit: Any = None


MESSAGE = msgspec.json.Decoder(Message)
_TWEET = msgspec.json.Decoder(Tweet)
_NOTHING = Includes()


def is_from_x(message: Message) -> bool:
    """Whether a file's JSON object is X's, and not a user's row with some of the same keys."""
    if message.id_str or message.retweeted_status or message.extended_tweet:
        return True
    if message.text is None and message.full_text is None:
        return bool(
            message.data is not None
            or message.statuses is not None
            or message.tweet
            or message.delete
            or message.user_delete
            or message.errors
            or message.limit
            or (message.meta and message.meta.result_count is not None)
        )
    return bool(
        message.edit_history_tweet_ids
        or message.edit_history_post_ids
        or message.referenced_tweets
        or message.referenced_posts
        or message.note_tweet
        or message.note_post
        or (message.author_id and len(message.key) >= 17 and message.key.isdigit())
    )


def items(message: Message) -> list[Item]:
    """One item for each post in the message."""
    notice = message.delete or message.user_delete
    if message.text is not None or message.full_text is not None or notice:
        return [_item(message, {}, {})]
    includes = message.includes or _NOTHING
    originals = {tweet.key: tweet for tweet in includes.tweets + includes.posts}
    names = {user.key: user.username for user in includes.users}
    data = message.data or message.statuses or message.tweet
    if isinstance(data, Tweet):
        return [_item(data, originals, names)]
    if not data and message.key:
        raise InvalidInputError("the post has no text")
    page: list[Item] = []
    for raw in data or ():
        try:
            page.append(_item(decode(_TWEET, raw), originals, names))
        except InvalidInputError as error:
            page.append(BadRow(str(error), bytes(raw).decode(errors="replace")))
    return page or [Notice()]


def parse_time(text: str) -> datetime:
    """v2's ISO 8601, or v1.1's "Thu Apr 30 21:34:06 +0000 2015"; `strptime` is too slow."""
    if len(text) == 30 and text[4:7] in _MONTHS:
        text = f"{text[26:]}-{_MONTHS[text[4:7]]}-{text[8:10]}T{text[11:19]}{text[20:25]}"
    try:
        time = datetime.fromisoformat(text)
        if time.year in YEARS:
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except ValueError:
        pass
    raise InvalidInputError(f"{text[:40]!r} is not one of X's dates")


def _item(tweet: Tweet, originals: Mapping[str, Tweet], names: Mapping[str, str | None]) -> Item:
    if tweet.delete and (deleted := tweet.delete.status or tweet.delete.tweet):
        return Deletion(key=post_key(SOURCE, check_id(deleted.key)))
    if tweet.user_delete and tweet.user_delete.user:
        return AccountDeletion(author=author_hash(SOURCE, check_id(tweet.user_delete.user.key)))
    original = tweet.retweeted_status
    for reference in tweet.referenced_tweets or tweet.referenced_posts or ():
        if reference.type == "retweeted":
            original = originals.get(reference.key, reference)
    if original is None:
        return _draft(tweet, names)
    whole = original.text is not None or original.full_text is not None
    draft = _draft(original, names) if whole else _cut_original(tweet, original.key)
    draft.repost_id = check_id(tweet.key)
    draft.reposted_at = parse_time(tweet.created_at) if tweet.created_at else None
    draft.created_at = draft.created_at or draft.reposted_at
    return draft


def _draft(tweet: Tweet, names: Mapping[str, str | None]) -> Draft:
    user = tweet.user or tweet.author
    author_id = str(tweet.author_id or (user.key if user else ""))
    draft = Draft(
        SOURCE,
        tweet.key,
        _text(tweet),
        parse_time(tweet.created_at) if tweet.created_at else None,
        author_id or None,
        (user.screen_name or user.username) if user else names.get(author_id),
        _english(tweet),
        revision=_FIRST_REVISION,
    )
    history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids
    if tweet.edit_history:
        history = tweet.edit_history.edit_tweet_ids
    if history and str(history[0]) != draft.id:
        versions = [*map(str, history), draft.id]
        draft.first_id, draft.edited = check_id(versions[0]), True
        draft.revision += (place := versions.index(draft.id))
        draft.earlier_edits = tuple(map(check_id, versions[1:place][:_MAX_EDITS]))
    return draft


def _cut_original(retweet: Tweet, original_id: str) -> Draft:
    text = _text(retweet)
    prefix = _RETWEET_PREFIX.match(text)
    return Draft(
        SOURCE,
        original_id,
        text[prefix.end() :] if prefix else text,
        author_name=prefix[1] if prefix else None,
        english=_english(retweet),
        revision=_CUT_REVISION,
    )


def _english(tweet: Tweet) -> bool:
    return tweet.lang in ("en", None) or may_be_english([tweet.lang or ""])


def _text(tweet: Tweet) -> str:
    long = tweet.note_tweet or tweet.note_post or tweet.extended_tweet
    text = (long and (long.full_text or long.text)) or tweet.full_text or tweet.text
    if text is None:
        raise InvalidInputError("the post has no text")
    # X escapes just these three; `html.unescape` would also rewrite a link's "&copy=1".
    if "&" in text:
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return text
