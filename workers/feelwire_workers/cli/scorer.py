"""`feelwire scorer`."""

from feelwire_workers.cli.options import (
    Config,
    KafkaServers,
    MetricsPort,
    ModelName,
    RedisUrl,
    Track,
    WatchlistFile,
)


def scorer(
    model: ModelName = None,
    track: Track = None,
    watchlist: WatchlistFile = None,
    kafka: KafkaServers = None,
    redis: RedisUrl = None,
    metrics_port: MetricsPort = None,
    config: Config = None,
) -> None:
    """Score posts from Kafka, record them, and raise alerts."""
    from feelwire_workers.assembly import Assembly
    from feelwire_workers.daemon import SCORER_PORT, require_kafka, run_daemon
    from feelwire_workers.settings import load_settings

    settings = load_settings(
        config,
        model=model,
        track=track or None,
        watchlist=watchlist,
        kafka={"servers": kafka},
        redis={"url": redis},
        metrics={"port": metrics_port},
    )
    require_kafka(settings)
    run_daemon(settings, SCORER_PORT, Assembly(settings).scorer())
