"""From a file to the batches of posts that `score` answers for."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime

from feelwire.records import FileDrained, Post
from feelwire.watchlist import Watchlist
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.posts import read_items
from feelwire_workers.incoming import BadRow, Draft, Item
from feelwire_workers.sources.inbox import Inbox
from feelwire_workers.sources.selection import match

_MATCHED_AT_ONCE = 256
_BATCH_POSTS = 1024
_BATCH_CHARACTERS = 500_000
_LULL_SECONDS = 0.1


class RowsToScore:
    """Every row that mentions a target, reposts and repeats too; with no targets, every row."""

    def __init__(self, file: InputFile, watchlist: Watchlist, warn: Callable[[BadRow], None]):
        self._file = file
        self._watchlist = watchlist
        self._warn = warn
        self.outcomes: Counter[str] = Counter()

    def batches(self) -> Iterator[list[Post]]:
        """An empty one says that a pipe has nothing more for now."""
        if self._file.rereadable:
            yield from self._batches_of(read_items(self._file))
            return
        inbox = Inbox()

        def read() -> None:
            for item in read_items(self._file):
                inbox.put((item,))

        inbox.fill(read)
        while delivery := inbox.take(_LULL_SECONDS):
            yield from self._batches_of(delivery.items)
            if not delivery.full:
                yield []

    def _batches_of(self, items: Iterable[Item | FileDrained]) -> Iterator[list[Post]]:
        now = datetime.now(UTC).replace(microsecond=0)
        batch: list[Post] = []
        size = 0
        try:
            for drafts in self._drafts(items):
                for post in self._posts(drafts, now):
                    batch.append(post)
                    size += len(post.text) * len(post.matches or (None,))  # each opinion holds it
                    if len(batch) >= _BATCH_POSTS or size >= _BATCH_CHARACTERS:
                        yield batch
                        batch, size = [], 0
        except Exception:  # what was read before the file failed is still answered
            yield batch
            raise
        if batch:
            yield batch

    def _drafts(self, items: Iterable[Item | FileDrained]) -> Iterator[list[Draft]]:
        """Several at a time: each step runs faster over a list than in turns with the others."""
        drafts: list[Draft] = []
        try:
            for item in items:
                if isinstance(item, Draft):
                    drafts.append(item)
                    if len(drafts) >= _MATCHED_AT_ONCE:
                        yield drafts
                        drafts = []
                elif isinstance(item, BadRow):
                    self._warn(item)
                    self.outcomes["invalid"] += 1
                else:
                    self.outcomes["not_a_post"] += 1
        except Exception:
            yield drafts
            raise
        yield drafts

    def _posts(self, drafts: list[Draft], now: datetime) -> list[Post]:
        watchlist, posts = self._watchlist, []
        matched = [match(draft, watchlist) for draft in drafts]
        for draft, (matches, refusal) in zip(drafts, matched, strict=True):
            if matches or (not watchlist.entries and draft.english and draft.text.strip()):
                post = Post(
                    source=draft.source,
                    id=draft.repost_id or draft.id,
                    text=draft.text,
                    created_at=draft.reposted_at or draft.created_at or now,
                    matches=matches,
                )
                posts.append(post)
            else:
                self.outcomes[refusal] += 1
        self.outcomes += Counter(scored=len(posts))
        return posts
