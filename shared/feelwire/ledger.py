"""Turns a batch of the `opinions` topic into changes to the store, counting each post once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import msgspec

from feelwire import layout
from feelwire.layout import DAY, WIDTHS, Changes, Entry, ShardReader, Value
from feelwire.records import (
    AccountDeletion,
    Deletion,
    Match,
    Opinion,
    OpinionEvent,
    Post,
    Repost,
    ScoredPost,
    account_key,
    post_key,
)
from feelwire.tally import Tally

# Bluesky passes on the whole network's deletions, and replays no more than 36 hours.
_UNSEEN_BLUESKY_DELETION_LIFE = 3 * DAY

_encode = msgspec.json.Encoder().encode


class Outcome(NamedTuple):
    changes: Changes
    repairs: list[Post | Deletion]
    """To send to `posts`, for keys whose latest value in the topic is not what the store holds."""


def account_for(
    events: Sequence[OpinionEvent | Deletion],
    shard: ShardReader,
    offset: int,
    retention: int,
    *,
    counted_to: int | None = None,
    ingested_at: Sequence[float] = (),
) -> Outcome:
    """What `events` change in `shard`, which is at `offset`.

    No count changes when the same events come again.
    `counted_to` is the offset after them, if `layout.counts_all_targets` held before them.
    `ingested_at` has a time for each, which tells a target's latest name and a stale repair.
    """
    ledger = _Ledger(shard, offset, retention)
    ledger.load(key for event in events for key in _keys_consulted(event))
    for event, time in zip_longest(events, ingested_at):
        ledger.take(event, int((time or 0) * 1000))
    return ledger.close(counted_to)


def _keys_consulted(event: OpinionEvent | Deletion) -> Iterable[str]:
    yield event.key
    if isinstance(event, Repost):
        yield event.original
    elif isinstance(event, ScoredPost):
        yield from _edit_keys(event)
        if event.author:
            yield account_key(event.author)


def _edit_keys(post: ScoredPost) -> Sequence[str]:
    if post.first_id in (None, post.id):
        return ()
    return [post_key(post.source, edit) for edit in (*post.earlier_edits, post.id)]


class _Ledger:
    def __init__(self, shard: ShardReader, offset: int, retention: int) -> None:
        self._shard = shard
        # No bucket outlives an entry that it counts, so a repeat is always recognised.
        self._life = retention + layout.SUCCESSION
        self._tally = Tally(self._life, offset)
        self._entries: dict[str, Entry | None] = {}
        self._changed: dict[str, tuple[Entry, int]] = {}
        self._new_reach: dict[str, Counter[str]] = defaultdict(Counter)
        self._to_repair: dict[str, Entry] = {}

    def load(self, keys: Iterable[str]) -> None:
        missing = [key for key in dict.fromkeys(keys) if key not in self._entries]
        stored = self._shard.values([layout.entry_name(key) for key in missing])
        for key, raw in zip(missing, stored, strict=True):
            self._entries[key] = None if raw is None else layout.decode_entry(raw)

    def take(self, event: OpinionEvent | Deletion, ingested_at: int) -> None:
        match event:
            case ScoredPost():
                self._take_post(event, ingested_at)
            case Repost():
                self._take_repost(event)
            case Deletion():
                if post := (self._entries[event.key] or Entry()).edit_of:
                    self.load([post])
                    self._to_repair[post] = self._erase(post)
                self._erase(event.key)
                self._to_repair.pop(event.key, None)
            case AccountDeletion():
                self._erase_account(event)

    def close(self, counted_to: int | None) -> Outcome:
        self.load(self._new_reach)
        for key, added in self._new_reach.items():
            entry = self._entries[key] or Entry()
            if not entry.deleted:
                self._tally.reposts(entry, added)
                self._save(key, entry)
                for edit_key in _edit_keys(entry.post) if entry.post else ():
                    self._save(edit_key, Entry(edit_of=key))  # which must last as long as the post
        changes = self._tally.close(counted_to)
        for key, (entry, life) in self._changed.items():
            changes.values[layout.entry_name(key)] = Value(_encode(entry), life)
        repairs = [
            _as_post(entry.post, entry.ingested_at) if entry.post else Deletion(key=key)
            for key, entry in self._to_repair.items()
        ]
        return Outcome(changes, repairs)

    def _take_post(self, post: ScoredPost, ingested_at: int) -> None:
        key = post.key
        if post.author and self._entries[account_key(post.author)]:
            self._erase(key)
        for edit_key in _edit_keys(post):
            # Deleting any version deletes them all.
            edit = self._entries[edit_key] or Entry()
            edit.edit_of = key
            self._save(edit_key, edit)
            if edit.deleted:
                self._erase(key)
        entry = self._entries[key] or Entry()
        if entry.deleted or _has_newer(entry, post):
            self._to_repair[key] = entry
            return
        self._to_repair.pop(key, None)
        if entry.post and (kept := _left_out(entry.post, post)):
            post = msgspec.structs.replace(post, opinions=post.opinions + kept)
            self._to_repair[key] = entry
        # Not the names that it had, which a repair would bring back after a rename.
        self._tally.names(_names(post) - _names(entry.post), ingested_at)
        # Even if nothing differs, since its buckets may have expired.
        self._tally.entry(entry, -1)
        entry.post = post
        entry.ingested_at = ingested_at if post.restores is None else post.restores
        self._tally.entry(entry, 1)
        self._save(key, entry)

    def _take_repost(self, repost: Repost) -> None:
        mark = self._entries[repost.key]
        repost_of = repost.original, int(repost.created_at.timestamp())
        # A repeat renews both the mark and the original.
        self._save(repost.key, mark or Entry(repost_of=repost_of))
        self._add_reach(*repost_of, 0 if mark else 1)
        if mark and mark.deleted:
            self._to_repair[repost.key] = mark

    def _add_reach(self, key: str, time: int, amount: int) -> None:
        added = self._new_reach[key]
        for width in WIDTHS if amount else ():
            added[f"{width}:{time - time % width}"] += amount

    def _erase(self, key: str) -> Entry:
        entry, erased = self._entries[key], Entry(deleted=True)
        if entry:
            self._tally.entry(entry, -1)
            if entry.repost_of:
                self._add_reach(*entry.repost_of, -1)
        unseen = entry is None and key.startswith("bluesky:")
        self._save(key, erased, _UNSEEN_BLUESKY_DELETION_LIFE if unseen else None)
        return erased

    def _erase_account(self, deletion: AccountDeletion) -> None:
        self._erase(deletion.key)
        (listed,) = self._shard.rankings([layout.author_name(deletion.author)], layout.INDEX_LIMIT)
        self.load(member.decode() for member, _ in listed)
        for key, entry in list(self._entries.items()):
            if entry and entry.post and entry.post.author == deletion.author:
                self._to_repair[key] = self._erase(key)

    def _save(self, key: str, entry: Entry, life: int | None = None) -> None:
        self._entries[key] = entry
        self._changed[key] = entry, life or self._life


def _has_newer(entry: Entry, post: ScoredPost) -> bool:
    """Within a revision the last to come wins, unless it is a repair that another has overtaken."""
    if entry.post is None:
        return False
    if entry.post.revision != post.revision:
        return entry.post.revision > post.revision
    return post.restores is not None and post.restores < entry.ingested_at


def _left_out(stored: ScoredPost, again: ScoredPost) -> tuple[Opinion, ...]:
    """A post that comes again unedited, matched for other targets, keeps its earlier ones too."""
    if stored.revision != again.revision or not stored.opinions:
        return ()
    # Without opinions there is no text to compare, and rows of a file are all revision 0.
    unedited = (
        again.opinions[0].text == stored.opinions[0].text if again.opinions else again.revision
    )
    targets = {opinion.target_id for opinion in again.opinions}
    return tuple(o for o in stored.opinions if unedited and o.target_id not in targets)


def _names(post: ScoredPost | None) -> set[layout.TargetName]:
    opinions = post.opinions if post else ()
    return {layout.TargetName(each.target_id or "", each.target or "") for each in opinions}


def _as_post(scored: ScoredPost, ingested_at: int) -> Post:
    return Post(
        source=scored.source,
        id=scored.id,
        text=scored.opinions[0].text if scored.opinions else "",
        created_at=scored.created_at,
        first_id=scored.first_id,
        revision=scored.revision,
        author=scored.author,
        earlier_edits=scored.earlier_edits,
        restores=ingested_at,
        matches=tuple(
            Match(opinion.target or "", opinion.target_id or "", opinion.mentions)
            for opinion in scored.opinions
        ),
    )
