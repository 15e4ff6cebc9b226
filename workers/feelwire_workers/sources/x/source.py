"""X as a source: the stream on one thread, and rules and searches on another."""

from collections.abc import Mapping

import structlog

from feelwire.errors import InvalidInputError
from feelwire.watchlist import Watchlist
from feelwire_workers import metrics
from feelwire_workers.payloads.x import SOURCE
from feelwire_workers.settings.sources import XSettings
from feelwire_workers.sources.base import start_metrics
from feelwire_workers.sources.inbox import Inbox
from feelwire_workers.sources.x.api import Api, UnavailableError
from feelwire_workers.sources.x.backoff import Backoff
from feelwire_workers.sources.x.intake import Intake
from feelwire_workers.sources.x.journal import Journal
from feelwire_workers.sources.x.rules import search_queries, stream_rules
from feelwire_workers.sources.x.search import INDEX_DELAY, REACH, Search
from feelwire_workers.sources.x.stream import Stream
from feelwire_workers.watch import Watch

_RESYNC_SECONDS = 15 * 60  # in case someone else has deleted a rule

log = structlog.get_logger()


class XSource:
    name = origin = SOURCE

    def __init__(self, settings: XSettings, watch: Watch) -> None:
        self._settings = settings
        self._watch = watch
        self._api = Api(settings)
        start_metrics(SOURCE)

    def run(self, saved: Mapping[str, bytes], inbox: Inbox) -> None:
        journal = Journal(self._settings, saved, inbox)
        intake = Intake(self._api, journal)
        chores = _Chores(self._settings, self._watch, self._api, journal, intake, inbox)
        polling = self._settings.mode == "search"
        if not (chores.search.page_size() if polling else journal.affords(posts=1)):
            log.warning("reading waits: too little of x.daily_budget is left for this UTC day")
        if polling:
            chores.run()
        else:
            inbox.fill(chores.run)
            Stream(self._api, journal, intake, inbox, lambda: chores.has_rules).run()


class _Chores:
    """Keeps X's rules in step with the watchlist, and runs the searches that are due."""

    def __init__(
        self,
        settings: XSettings,
        watch: Watch,
        api: Api,
        journal: Journal,
        intake: Intake,
        inbox: Inbox,
    ) -> None:
        self._settings = settings
        self._watch = watch
        self._api = api
        self._journal = journal
        self._intake = intake
        self._inbox = inbox
        self.search = Search(settings, api, journal, intake)
        self._polling = settings.mode == "search"
        self._seen: Watchlist | None = None
        self._applied: Watchlist | None = None
        self._resync_at = self._poll_at = 0.0
        self.has_rules = False

    def run(self) -> None:
        # X limits rules and searches apart, so a wait for one must not hold up the other.
        due = dict.fromkeys((self._follow_watchlist, self._look), 0.0)
        backoffs = {chore: Backoff() for chore in due}
        while True:
            busy = False
            for chore in due:
                if (now := self._inbox.now()) < due[chore]:
                    continue
                try:
                    busy |= chore(now)
                    backoffs[chore] = Backoff()
                except UnavailableError as error:
                    wait = backoffs[chore].after(error, now)
                    due[chore] = self._inbox.now() + wait
                    log.warning("retrying", source=SOURCE, cause=str(error), wait_seconds=wait)
                    if self._polling:
                        metrics.SOURCE_CONNECTED.labels(SOURCE).set(0)
            self._inbox.pause(0 if busy else 0.5)

    def _follow_watchlist(self, now: float) -> bool:
        watchlist = self._watch.current()
        if watchlist is self._seen and now < self._resync_at:
            return False
        try:
            self._apply(watchlist, now)
        except (InvalidInputError, UnavailableError) as error:
            if isinstance(error, UnavailableError) and error.status != 400:
                raise
            if self._applied is None:
                raise InvalidInputError(str(error)) from None
            log.error("X keeps the rules of the last good watchlist", cause=str(error))
        # By the clock, so that midnight's new budget looks up any author that is still unknown.
        self._seen, self._resync_at = watchlist, now + _RESYNC_SECONDS - now % _RESYNC_SECONDS
        return False

    def _apply(self, watchlist: Watchlist, now: float) -> None:
        targets = watchlist.entries.values()
        search_queries(targets, self._settings)  # refuses now what could not be searched later
        self._intake.look_up_authors(watchlist)
        if not self._polling:
            rules = stream_rules(targets, self._settings)
            synced = self._api.sync_rules(rules)
            self.has_rules = bool(rules)
            log.info("X's rules are in step", **synced._asdict())
        wanted = (t.stable_id for t in targets if t.backfill or self._settings.backfill)
        # A new rule takes some seconds to work.
        self._journal.backfill(wanted, now - REACH, now + (0 if self._polling else INDEX_DELAY))
        self._applied = watchlist

    def _look(self, now: float) -> bool:
        if self._applied is None:
            return False
        if self._polling and now >= self._poll_at:
            self._poll_at = now + self._settings.poll_seconds
            if self.search.page_size():
                self._journal.skip_to(now - INDEX_DELAY)
            else:
                self._journal.give_up()
        busy = self.search.step(self._applied, now)
        if busy and self._polling:
            metrics.SOURCE_CONNECTED.labels(SOURCE).set(self.search.page_size() > 0)
            metrics.SOURCE_LAST_EVENT.labels(SOURCE).set(now)
        return busy
