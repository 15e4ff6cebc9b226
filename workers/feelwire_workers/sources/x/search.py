"""Recent search: works through the journal's windows, a page at a time."""

import zlib

from msgspec.structs import replace

from feelwire.layout import DAY, HOUR
from feelwire.watchlist import Watchlist
from feelwire_workers.errors import FatalError
from feelwire_workers.payloads.x import SOURCE
from feelwire_workers.settings.sources import XSettings
from feelwire_workers.sources.base import report_gap
from feelwire_workers.sources.x.api import Api, UnavailableError
from feelwire_workers.sources.x.intake import Intake
from feelwire_workers.sources.x.journal import Journal, Window
from feelwire_workers.sources.x.rules import search_queries

INDEX_DELAY = 30
"""Search does not yet know the posts of the last so many seconds."""
REACH = 7 * DAY - HOUR
"""How far back a search starts at most; the hour leaves time for its pages."""

_LIMIT = 7 * DAY - 60
_PAGE_SIZES = (100, 50, 20, 10)


class Search:
    def __init__(self, settings: XSettings, api: Api, journal: Journal, intake: Intake) -> None:
        self._settings = settings
        self._api = api
        self._journal = journal
        self._intake = intake
        self._planned: tuple[Watchlist, tuple[str, ...] | None] | None = None
        self._queries: list[str] = []

    def page_size(self) -> int:
        """The largest page that the budget allows, if each post brings another; 0 for none."""
        weight = 2 if self._settings.retweets else 1
        return next((size for size in _PAGE_SIZES if self._journal.affords(size * weight)), 0)

    def step(self, watchlist: Watchlist, now: float) -> bool:
        """Whether there was anything to do."""
        windows = self._journal.state.windows
        if not windows or windows[0].end > now - INDEX_DELAY:
            return False
        if size := self.page_size():
            self._journal.advance(windows[0], self._next(windows[0], watchlist, now, size))
        else:
            self._journal.give_up()
        return True

    def _next(self, window: Window, watchlist: Watchlist, now: float, size: int) -> Window | None:
        if window.start < now - _LIMIT:
            return _shortened(window, now - REACH)
        queries = self._plan(watchlist, window.targets)
        checksum = zlib.crc32("\n".join(queries).encode())
        if window.queries != checksum:
            window = replace(window, queries=checksum, done=0, page=None)
        if window.done >= len(queries) or int(window.start) >= int(window.end):
            return None
        query = queries[window.done]
        try:
            answer = self._api.search(query, window.start, window.end, window.page, size)
        except UnavailableError as error:
            if error.status != 400:
                raise
            return self._refused(window, now, error)
        if not answer.rstrip().endswith(b"}"):
            raise UnavailableError("X's answer is not JSON", 200)
        message, _ = self._intake.take(answer)
        page = message.meta.next_token if message.meta else None
        return replace(window, page=page, done=window.done + (page is None))

    def _refused(self, window: Window, now: float, error: UnavailableError) -> Window | None:
        if window.start < now - 6 * DAY - HOUR:  # X's clock may differ from ours
            return _shortened(window, now - 6 * DAY)
        if self._settings.mode == "search" and not window.page:
            raise FatalError(f"the search was refused: {error}")
        report_gap(SOURCE, window.end - window.start, f"the search was refused: {error}")
        return replace(window, page=None, done=window.done + 1)

    def _plan(self, watchlist: Watchlist, targets: tuple[str, ...] | None) -> list[str]:
        if self._planned != (watchlist, targets):
            entries = watchlist.entries
            ids = entries if targets is None else filter(entries.__contains__, targets)
            self._queries = search_queries((entries[i] for i in ids), self._settings)
            self._planned = watchlist, targets
        return self._queries


def _shortened(window: Window, start: float) -> Window | None:
    report_gap(SOURCE, min(start, window.end) - window.start, "search reaches back only a week")
    return replace(window, start=start, page=None) if start < window.end else None
