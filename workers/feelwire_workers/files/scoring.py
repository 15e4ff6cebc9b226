"""From a file to the batches of posts that `score` answers for."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from feelwire.analyzer import BATCH_SIZE
from feelwire.records import Post
from feelwire.watchlist import Watchlist
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.posts import read_items
from feelwire_workers.incoming import BadRow, Draft, Item
from feelwire_workers.sources.inbox import Inbox
from feelwire_workers.sources.selection import match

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
        batch: list[Post] = []
        size = 0
        try:
            for now, item in self._items():
                if item and (post := self._post(item, now)):
                    batch.append(post)
                    size += len(post.text) * len(post.matches or (None,))  # each opinion holds it
                if batch and (not item or len(batch) >= BATCH_SIZE or size >= _BATCH_CHARACTERS):
                    yield batch
                    batch, size = [], 0
                if not item:
                    yield []
        except Exception:  # what was read before the file failed is still answered
            yield batch
            raise
        yield batch

    def _items(self) -> Iterator[tuple[datetime, Item | None]]:
        """None when a pipe has nothing more for now, so that its posts are not kept waiting."""
        now = datetime.now(UTC).replace(microsecond=0)
        if self._file.rereadable:
            yield from ((now, item) for item in read_items(self._file))
            return
        inbox = Inbox()

        def read() -> None:
            for item in read_items(self._file):
                inbox.put((item,))

        inbox.fill(read)
        while delivery := inbox.take(_LULL_SECONDS):
            now = datetime.now(UTC).replace(microsecond=0)
            yield from ((now, item) for item in delivery.items if isinstance(item, Item))
            if not delivery.full:
                yield now, None

    def _post(self, item: Item, now: datetime) -> Post | None:
        if not isinstance(item, Draft):
            if isinstance(item, BadRow):
                self._warn(item)
            self.outcomes["invalid" if isinstance(item, BadRow) else "not_a_post"] += 1
            return None
        matches, refusal = match(item, self._watchlist)
        whole = not self._watchlist.entries and item.english and item.text.strip()
        self.outcomes["scored" if matches or whole else refusal] += 1
        if not (matches or whole):
            return None
        return Post(
            source=item.source,
            id=item.repost_id or item.id,
            text=item.text,
            created_at=item.reposted_at or item.created_at or now,
            matches=matches,
        )
