"""The store, a view of the `opinions` topic: Redis, or SQLite in the state folder."""

from feelwire.layout import DAY
from feelwire_workers.settings import Settings
from feelwire_workers.store.base import Store


def open_store(settings: Settings) -> Store:
    if settings.redis.url:
        from feelwire_workers.store.redis import RedisStore

        # A position outlives everything that it accounts for.
        return RedisStore(settings.redis, position_life=settings.retention + 4 * DAY)
    from feelwire_workers.store.sqlite import SqliteStore

    return SqliteStore(settings.state)
