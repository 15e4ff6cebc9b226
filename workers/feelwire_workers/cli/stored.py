"""Settings for the commands that work on what is already stored."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from feelwire_workers.settings import Settings


def stored_settings(
    config: Path | None,
    state: Path | None,
    kafka: str | None = None,
    redis: str | None = None,
    *,
    needs: Literal["bus", "store"] = "bus",
    **flags: Any,
) -> "Settings":
    """The configured servers, unless a state folder was named and no server was."""
    from feelwire_workers.database import require_existing
    from feelwire_workers.logs import configure_logs
    from feelwire_workers.settings import load_settings
    from feelwire_workers.settings.servers import KafkaSettings, RedisSettings

    servers = {"kafka": {"servers": kafka}, "redis": {"url": redis}}
    settings = load_settings(config, state=state, **servers, **flags)
    if state and not (kafka or redis):
        settings = settings.model_copy(update={"kafka": KafkaSettings(), "redis": RedisSettings()})
    if not (settings.kafka.servers if needs == "bus" else settings.redis.url):
        require_existing(settings.state)
    configure_logs("warning")
    return settings
