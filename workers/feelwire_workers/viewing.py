"""Opening the store in order to read it."""

import time
from collections.abc import Mapping

from feelwire import alerts
from feelwire.view import View
from feelwire_workers.store.base import Store, opinion_shards

_MANY_TARGETS = 200
_SECONDS_KEPT_PER_TARGET = 0.003


def open_view(store: Store, targets: Mapping[str, str] | None = None) -> View:
    return View(opinion_shards(store), store.shard(alerts.SHARD), targets)


class Views:
    """Opens views that share the list of targets, where it is too long to read for each.

    A new or renamed target among 10,000 shows within half a minute. All else is read afresh.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._targets: Mapping[str, str] = {}
        self._read_at = 0.0

    def open(self) -> View:
        targets, now = self._targets, time.monotonic()
        kept_for = _SECONDS_KEPT_PER_TARGET * len(targets)
        if len(targets) < _MANY_TARGETS or now > self._read_at + kept_for:
            self._read_at = now  # first, so that other threads go on with the old list
            self._targets = targets = open_view(self._store).targets
        return open_view(self._store, targets)
