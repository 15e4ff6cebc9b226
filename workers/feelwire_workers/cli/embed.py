"""`feelwire embed`."""

from feelwire_workers.cli.options import (
    Config,
    KafkaServers,
    MetricsPort,
    ModelName,
    State,
    Track,
    WatchlistFile,
)


def embed(
    state: State = None,
    model: ModelName = None,
    track: Track = None,
    watchlist: WatchlistFile = None,
    kafka: KafkaServers = None,
    metrics_port: MetricsPort = None,
    config: Config = None,
) -> None:
    """Learn new words from Kafka's samples, and publish them.

    Run one. Give it the scorers' --model, and the targets, whose names it keeps neutral.
    """
    from feelwire_workers.bus import open_bus
    from feelwire_workers.daemon import EMBED_PORT, require_kafka, run_daemon
    from feelwire_workers.settings import load_settings
    from feelwire_workers.stages.embed import EmbedStage
    from feelwire_workers.state_lock import lock_state
    from feelwire_workers.watch import Watch

    settings = load_settings(
        config,
        state=state,
        model=model,
        track=track or None,
        watchlist=watchlist,
        kafka={"servers": kafka},
        metrics={"port": metrics_port},
    )
    require_kafka(settings)
    watch = Watch(settings.track, settings.watchlist)
    with lock_state(settings.state):
        run_daemon(settings, EMBED_PORT, [EmbedStage(settings, open_bus(settings), watch)])
