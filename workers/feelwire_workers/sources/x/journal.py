"""What has been read from X, what is still to search for, and what it has cost."""

from collections.abc import Iterable, Mapping, Sequence
from threading import RLock
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from feelwire.layout import DAY
from feelwire_workers import metrics
from feelwire_workers.incoming import Item
from feelwire_workers.payloads.x import SOURCE
from feelwire_workers.recent import Recent
from feelwire_workers.settings.sources import XSettings
from feelwire_workers.sources.base import State, load_state, report_gap
from feelwire_workers.sources.inbox import Checkpoint, Inbox

_MERGE_SECONDS = 600
_MAX_WINDOWS = 50


class Window(Struct, frozen=True):
    """A period to search, and how far the search has come. Times are Unix seconds."""

    start: float
    end: float
    targets: tuple[str, ...] | None = None  # None is all
    queries: int = 0  # a checksum of the queries that `done` counts
    done: int = 0
    page: str | None = None


class XState(State, frozen=True, kw_only=True):
    day: int = 0  # since 1970, in UTC
    spent: float = 0
    covered: float | None = None  # everything before this was read, or is in `windows`
    windows: tuple[Window, ...] = ()
    backfilled: tuple[str, ...] = ()


class Journal:
    """Each change goes to the inbox with its posts, so both are saved or neither. Thread-safe."""

    def __init__(self, settings: XSettings, saved: Mapping[str, bytes], inbox: Inbox) -> None:
        self._settings = settings
        self._inbox = inbox
        self._lock = RLock()
        self._billed: Recent[tuple[int, str], bool] = Recent(50_000)
        self.state = load_state(saved, SOURCE, XState) or XState()
        metrics.BUDGET_LIMIT.labels(SOURCE).set(settings.daily_budget)
        metrics.BUDGET_SPENT.labels(SOURCE).set_function(self._spent)

    def affords(self, posts: int = 0, users: int = 0) -> bool:
        cost = posts * self._settings.post_price + users * self._settings.user_price
        return round(self._spent() + cost, 6) <= self._settings.daily_budget

    def pay(self, items: Sequence[Item], post_ids: Iterable[str] = (), users: int = 0) -> None:
        """Deliver items. X bills a post once a day; "" stands for one whose id is not known."""
        with self._lock:
            day, cost = self._today(), users * self._settings.user_price
            for post_id in post_ids:
                if not (post_id and self._billed.get((day, post_id))):
                    self._billed[day, post_id] = True
                    cost += self._settings.post_price
            self._save(items, day=day, spent=round(self._spent() + cost, 6))

    def cover(self, until: float) -> None:
        """The stream has delivered everything up to this time."""
        with self._lock:
            if self.state.covered is None or until > self.state.covered:
                self._save(covered=until)

    def skip_to(self, time: float, overlap: float = 0) -> None:
        """Leave everything between what is covered and `time` to be searched for."""
        with self._lock:
            covered, windows = self.state.covered, list(self.state.windows)
            if covered is not None and time > covered - overlap:
                start, last = covered - overlap, windows[-1] if len(windows) > 1 else None
                # The first window is being searched. Merging the others keeps the state small.
                near = last and (start - last.end < _MERGE_SECONDS or len(windows) > _MAX_WINDOWS)
                if near and last and last.targets is None:
                    start = windows.pop().start
                windows.append(Window(start, time))
            self._save(covered=max(time, covered or 0), windows=tuple(windows))

    def backfill(self, targets: Iterable[str], start: float, end: float) -> None:
        with self._lock:
            done = set(self.state.backfilled)
            if new := tuple(target for target in targets if target not in done):
                self._save(
                    windows=(*self.state.windows, Window(start, end, new)),
                    backfilled=self.state.backfilled + new,
                )

    def advance(self, window: Window, then: Window | None) -> None:
        """Replace the window that is being searched, or finish it."""
        with self._lock:
            if self.state.windows[:1] == (window,):
                self._save(windows=((then,) if then else ()) + self.state.windows[1:])

    def give_up(self) -> None:
        """With the budget spent, forget the gaps: filling them would spend tomorrow's as well."""
        with self._lock:
            if self.state.covered is not None or self.state.windows:
                left = DAY - self._inbox.now() % DAY
                budget = f"${self._settings.daily_budget:g}"
                report_gap(SOURCE, left, f"x.daily_budget, {budget}, is spent until midnight UTC")
                self._save(covered=None, windows=())

    def _save(self, items: Sequence[Item] = (), **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        self._inbox.put(items, Checkpoint(SOURCE, self.state, urgent=True))

    def _today(self) -> int:
        """Never earlier than the saved day, or a clock set back would renew the budget."""
        return max(self.state.day, int(self._inbox.now() // DAY))

    def _spent(self) -> float:
        state = self.state
        return state.spent if state.day == self._today() else 0
