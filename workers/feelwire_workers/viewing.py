"""Opening the store in order to read it."""

from feelwire import alerts
from feelwire.view import View
from feelwire_workers.store.base import Store, opinion_shards


def open_view(store: Store) -> View:
    return View(opinion_shards(store), store.shard(alerts.SHARD))
