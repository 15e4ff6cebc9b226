"""Commands for looking after a deployment: rebuild, forget and the dead letters."""

import sys
from typing import Annotated

from typer import Argument, Option

from feelwire_workers.cli.options import Config, KafkaServers, RedisUrl, State
from feelwire_workers.cli.stored import stored_settings


def rebuild(
    state: State = None, kafka: KafkaServers = None, redis: RedisUrl = None, config: Config = None
) -> None:
    """Refill the store from the opinions topic.

    Scorers may keep running.
    """
    from feelwire_workers import upkeep

    upkeep.rebuild(stored_settings(config, state, kafka, redis))
    print("The store is rebuilt.", file=sys.stderr)


def forget(
    posts: Annotated[
        list[str] | None,
        Argument(
            help="Posts, as SOURCE:ID from an opinion's source and post_id.", metavar="POST..."
        ),
    ] = None,
    account: Annotated[
        list[str] | None,
        Option(help="An account, as x:NUMERIC_ID or bluesky:DID.", metavar="SOURCE:ID"),
    ] = None,
    state: State = None,
    kafka: KafkaServers = None,
    config: Config = None,
) -> None:
    """Erase posts, or all of an account's posts, for good."""
    from feelwire_workers import upkeep

    settings = stored_settings(config, state, kafka)
    unknown = upkeep.forget(settings, posts or [], account or [])
    for name in unknown:
        print(f"No post is stored under {name!r}; one that comes is refused.", file=sys.stderr)
    if settings.kafka.servers:
        print("Sent; the scorers erase them.", file=sys.stderr)
    elif len(unknown) < len(posts or []) + len(account or []):
        print("Erased the rest." if unknown else "Erased.", file=sys.stderr)


def list_dead_letters(
    state: State = None, kafka: KafkaServers = None, config: Config = None
) -> None:
    """Print the records that were set aside, with their reasons, as JSON Lines."""
    from feelwire_workers.bus import open_bus
    from feelwire_workers.bus.base import read_all
    from feelwire_workers.bus.topics import Topic

    for message in read_all(open_bus(stored_settings(config, state, kafka)), Topic.DEAD_LETTERS):
        sys.stdout.buffer.write((message.value or b"null") + b"\n")


def resend_dead_letters(
    state: State = None, kafka: KafkaServers = None, config: Config = None
) -> None:
    """Send each dead letter back to its topic, once. One that fails again is set aside again."""
    from feelwire_workers import upkeep

    sent, left = upkeep.resend_dead_letters(stored_settings(config, state, kafka))
    print(f"Sent {sent:,} back.", file=sys.stderr)
    if left:
        advice = "correct them from `dead-letters list`, and ingest them as a file"
        print(f"{left:,} never were in a topic, or were cut short: {advice}.", file=sys.stderr)
