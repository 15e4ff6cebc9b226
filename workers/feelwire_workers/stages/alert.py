"""Searches the store for incidents, writes each to `alerts` once, and calls the webhooks."""

import math
import time
from collections.abc import Iterator

import msgspec
import structlog

from feelwire.alerts import TRIGGERS, Alert
from feelwire.detection import new_alerts
from feelwire.layout import DAY, HOUR
from feelwire.periods import Period
from feelwire.spikes import THRESHOLDS, Thresholds
from feelwire_workers import metrics
from feelwire_workers.alerting.mirror import Mirror
from feelwire_workers.alerting.scans import Scan, Scans
from feelwire_workers.alerting.webhook import Webhooks
from feelwire_workers.bus.base import POLL_SECONDS, Bus, Outgoing
from feelwire_workers.bus.topics import Topic
from feelwire_workers.settings import Settings
from feelwire_workers.settings.section import reveal
from feelwire_workers.stages.record import RecordStage
from feelwire_workers.store.base import CLEARING, Store, opinion_shards
from feelwire_workers.viewing import Views, open_view
from feelwire_workers.watch import Watch

RECENT_SECONDS = 5.0
PAST_SECONDS = 30.0
BEHIND_AT = 5_000
"""Unrecorded opinions in one partition, from which the store is too incomplete to search."""

_RECENT_REACH = 7 * HOUR  # beyond the longest lateness
_REST_PER_WORK, _LONGEST_REST = 10, 60.0
_SLICE_SECONDS = 0.2

log = structlog.get_logger()


class AlertStage:
    name = "alert"

    def __init__(
        self,
        settings: Settings,
        bus: Bus,
        store: Store,
        watch: Watch,
        recorder: RecordStage,
        *,
        archive: bool = False,
    ) -> None:
        """An `archive` is searched only once it has all been recorded, and calls no webhook."""
        self._settings = settings
        self._store = store
        self._views = Views(store)
        self._watch = watch
        self._recorder = recorder
        self._archive = archive
        self._opinions = bus.reader(Topic.OPINIONS)
        # Opening a named writer fences off a leader that has been replaced without noticing.
        self._writer = bus.writer(self.name)
        self._webhooks = Webhooks(settings.alerts, bus, self._writer, self._webhook)
        self._mirror = Mirror(bus, store, settings.retention, self._webhooks.offer)
        self._scans = Scans(self._mirror, self._thresholds)
        self._past: Iterator[Scan | None] | None = None
        self._active = False
        self._next_recent = self._next_past = 0.0
        for entry in watch.current().entries.values():
            for trigger in TRIGGERS:
                metrics.ALERTS.labels(metrics.target_label(entry.name), trigger)

    def step(self) -> None:
        if not self._recorder.leads:
            self._active = False
            self._writer.close()
        elif time.monotonic() >= self._next_recent:
            self._look()
        if not (self._active and self._deliver_next()):
            time.sleep(POLL_SECONDS / 2)

    def drained(self) -> bool:
        """Asked once the recorder has finished, so this is the time to search everything."""
        self._mirror.catch_up()
        if not self._archive:
            self._search_recent()
        for scan in self._past_scans(settled=True):
            self._search(scan)
        while not self._archive and self._deliver_next():
            pass
        return True

    def close(self) -> None:
        self._writer.close()
        self._mirror.close()
        self._opinions.close()

    def _look(self) -> None:
        started = time.monotonic()
        self._mirror.catch_up()
        self._active = not self._archive and self._caught_up()
        if self._active:
            self._search_recent()
            self._search_some_past()
        rest = max(RECENT_SECONDS, _REST_PER_WORK * (time.monotonic() - started))
        self._next_recent = time.monotonic() + min(rest, _LONGEST_REST)

    def _caught_up(self) -> bool:
        positions = [shard.position() for shard in opinion_shards(self._store)]
        return self._recorder.lag is not None and all(
            position.partitions
            and position.offset != CLEARING
            and self._opinions.end_offset(partition) - position.offset < BEHIND_AT
            for partition, position in enumerate(positions)
        )

    def _search_recent(self) -> None:
        now = time.time()
        period = Period.covering(_recent_start(now), now)
        for scan in self._scans.recent(self._views.open(), period):
            self._search(scan, now)

    def _search_some_past(self) -> None:
        """A slice at a time, so that a long history never holds up a live alert."""
        if self._past is None and time.monotonic() >= self._next_past:
            self._past = self._past_scans(settled=False)
        scans, self._past = self._past, None  # an error drops the round
        if scans is None:
            return
        until = time.monotonic() + _SLICE_SECONDS
        for scan in scans:
            self._search(scan)
            if time.monotonic() > until:
                self._past = scans
                return
        self._next_past = time.monotonic() + PAST_SECONDS

    def _past_scans(self, *, settled: bool) -> Iterator[Scan | None]:
        before = math.inf if self._archive else _recent_start(time.time())
        return self._scans.past(open_view(self._store), before, settled=settled)

    def _search(self, scan: Scan | None, now: float = math.inf) -> None:
        lateness = 60 * self._settings.alerts.lateness_minutes
        if scan and new_alerts(self._views.open(), *scan, now, lateness):
            # Again, now that nobody else can write: the store may have lacked the latest alert,
            # and the kept list of targets a new one's name.
            self._writer.open()
            self._mirror.settle()
            self._raise(new_alerts(open_view(self._store), *scan, now, lateness))
            self._mirror.settle()

    def _raise(self, alerts: list[Alert]) -> None:
        self._writer.send([Outgoing(Topic.ALERTS, a.id, msgspec.json.encode(a)) for a in alerts])
        for alert in alerts:
            log.info("alert", target=alert.target, kind=alert.trigger, start=str(alert.start))
            if alert.live:  # Prometheus would page someone for an incident of last year
                metrics.ALERTS.labels(metrics.target_label(alert.target), alert.trigger).inc()

    def _deliver_next(self) -> bool:
        return self._webhooks.deliver_next(lambda alert: self._views.open().incidents([alert])[0])

    def _thresholds(self, target_id: str) -> Thresholds | None:
        own = self._watch.current().alerting(target_id)
        return (
            None if own.muted else THRESHOLDS[own.sensitivity or self._settings.alerts.sensitivity]
        )

    def _webhook(self, target_id: str) -> str | None:
        own, general = self._watch.current().alerting(target_id), self._settings.alerts
        address = str(general.webhook.get_secret_value()) if general.webhook else None
        return None if own.muted else own.webhook or reveal(None, general.webhook_file) or address


def _recent_start(now: float) -> int:
    """Days from this one on are searched every few seconds."""
    return int(now - _RECENT_REACH) // DAY * DAY
