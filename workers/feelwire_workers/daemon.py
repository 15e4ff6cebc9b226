"""What a long-running command does around its stages."""

from collections.abc import Sequence

import structlog

from feelwire.errors import InvalidInputError
from feelwire_workers.health import Health, serve_health
from feelwire_workers.logs import configure_logs
from feelwire_workers.loop import Stage, run_stages, stop_on_signals
from feelwire_workers.settings import Settings

INGEST_PORT, EMBED_PORT, SCORER_PORT = 9101, 9102, 9103

log = structlog.get_logger()


def require_kafka(settings: Settings) -> None:
    if not settings.kafka.servers:
        raise InvalidInputError(
            "this command needs Kafka: give --kafka or FEELWIRE_KAFKA_SERVERS. "
            "`feelwire up` runs everything without a server"
        )


def require_both_or_neither(settings: Settings) -> None:
    """A store that mirrors some other bus's offsets would be wrong, so they come as a pair."""
    if settings.redis.url:
        require_kafka(settings)
    elif settings.kafka.servers:
        raise InvalidInputError(
            "with Kafka, the store is Redis: give --redis or FEELWIRE_REDIS_URL"
        )


def run_daemon(
    settings: Settings, default_port: int, stages: Sequence[Stage], *, until_drained: bool = False
) -> None:
    """Run until SIGTERM or SIGINT, with logs, metrics and probes."""
    configure_logs(settings.log_level)
    health = Health()
    port = default_port if settings.metrics.port is None else settings.metrics.port
    with stop_on_signals() as stop, serve_health(health, settings.metrics.host, port):
        log.info("started", stages=[stage.name for stage in stages])
        run_stages(stages, stop, health, until_drained=until_drained)
    log.info("stopped")
