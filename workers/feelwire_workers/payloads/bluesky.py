"""Posts and deletions in Jetstream's events, in both of its wire formats."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from feelwire.errors import InvalidInputError
from feelwire.records import AccountDeletion, Deletion, Time, author_hash, post_key
from feelwire_workers.incoming import YEARS, Draft, Item, Notice, check_id, may_be_english

SOURCE = "bluesky"
COLLECTION = "app.bsky.feed.post"

_BELIEVABLE_DELAY = timedelta(days=1)
_NETWORK_OPENED = datetime(2022, 11, 1, tzinfo=UTC)


class _Record(Struct, gc=False):
    """Written by any client, so nothing in it is sure to have the right type."""

    text: Any = None
    langs: Any = None
    created_at: Any = field(name="createdAt", default=None)


class _Commit(Struct, gc=False):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    record: _Record | None = None


class _Account(Struct, gc=False):
    active: bool = True
    status: str | None = None


class _Payload(_Commit, gc=False):
    did: str = ""
    time: Time | None = None
    account: _Account | None = None
    active: bool = True
    status: str | None = None


class Event(Struct, gc=False):
    did: str = ""
    time_us: Annotated[int, Meta(ge=0, lt=10**16)] = 0
    commit: _Commit | None = None
    account: _Account | None = None
    payload: _Payload | None = None  # the newer format


EVENT = msgspec.json.Decoder(Event)


def item(event: Event) -> Item:
    account: _Account | _Payload | None
    commit: _Commit | None
    if payload := event.payload:
        did, commit, account = payload.did, payload, payload.account or payload
        seen = payload.time
    else:
        did, commit, account = event.did, event.commit, event.account
        seen = datetime.fromtimestamp(event.time_us / 1e6, UTC) if event.time_us else None
    if account and not account.active and account.status == "deleted":
        return AccountDeletion(author=author_hash(SOURCE, check_id(did)))
    if not commit or commit.collection != COLLECTION:
        return Notice()
    if not (did and commit.rkey and seen and seen.year in YEARS):
        raise InvalidInputError("the event lacks its did, its rkey or a believable time")
    post_id = check_id(f"{did}/{commit.rkey}")
    if commit.operation == "delete":
        return Deletion(key=post_key(SOURCE, post_id))
    record = commit.record
    if not record or not isinstance(record.text, str):
        raise InvalidInputError("the post has no text")
    edited = commit.operation == "update"
    languages = record.langs if isinstance(record.langs, list) else [record.langs]
    return Draft(
        SOURCE,
        post_id,
        record.text,
        _believed(record.created_at, seen, edited),
        author_id=did,
        english=may_be_english(tag for tag in languages if isinstance(tag, str)),
        revision=max(1, int(seen.timestamp() * 1000)) if edited else 0,
        edited=edited,
    )


def _believed(claimed: Any, seen: datetime, edited: bool) -> datetime:
    """The author's own date if it is plausible, and otherwise when the network saw the post."""
    try:
        time = datetime.fromisoformat(claimed)
        if (_NETWORK_OPENED if edited else seen - _BELIEVABLE_DELAY) <= time <= seen:
            return time.astimezone(UTC)
    except (TypeError, ValueError, OverflowError):  # TypeError: not a string, or with no zone
        pass
    return seen
