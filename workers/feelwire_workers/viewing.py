"""Opening the store in order to read it."""

from pathlib import Path
from typing import Any

from feelwire import alerts
from feelwire.view import View
from feelwire_workers.database import require_existing
from feelwire_workers.settings import Settings, load_settings
from feelwire_workers.store.base import Store, opinion_shards


def open_view(store: Store) -> View:
    return View(opinion_shards(store), store.shard(alerts.SHARD))


def reading_settings(
    config: Path | None, state: Path | None, redis: str | None, **flags: Any
) -> Settings:
    """Settings whose store is Redis if there is a URL, unless a state folder was named."""
    settings = load_settings(config, state=state, redis={"url": redis}, **flags)
    if state and not redis:
        settings = settings.model_copy(update={"redis": type(settings.redis)()})
    if not settings.redis.url:
        require_existing(settings.state)
    return settings
