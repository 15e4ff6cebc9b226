"""`feelwire versions`: which learned vectors the scorers use."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from feelwire_workers.cli.listing import print_rows
from feelwire_workers.cli.options import Config, KafkaServers, State
from feelwire_workers.cli.stored import stored_settings

if TYPE_CHECKING:
    from feelwire_workers.settings import Settings
    from feelwire_workers.vector_topic import Catalog, Manifest


def list_versions(state: State = None, kafka: KafkaServers = None, config: Config = None) -> None:
    """List the versions that are kept, newest first."""
    settings = stored_settings(config, state, kafka)
    suits = _suiting(settings)
    with _catalog(settings) as catalog:
        status = {m.version: "current" for m, _ in islice(catalog.usable(suits), 1)}
        if catalog.pin:
            status[catalog.pin] = "pinned"
        rows = [
            {
                "version": version,
                "status": status.get(version) if suits(manifest) else "withdrawn",
                "published": manifest.published_at.replace(microsecond=0),
                "words": manifest.words,
                "samples": manifest.samples,
                "gate": {model: round(scores[0], 3) for model, scores in manifest.gate.items()},
            }
            for version, manifest in sorted(catalog.manifests.items(), reverse=True)
        ]
    print_rows(rows, "No version has been published yet.")
    if catalog.pin == 0:
        print("The scorers are pinned to version 0, the shipped vectors.", file=sys.stderr)


def pin(
    version: Annotated[int, Argument(help="A listed version, or 0 for the shipped one.", min=0)],
    state: State = None,
    kafka: KafkaServers = None,
    config: Config = None,
) -> None:
    """Hold every scorer on one version. Learning goes on."""
    settings = stored_settings(config, state, kafka)
    with _catalog(settings) as catalog:
        manifest = catalog.manifests.get(version)
        withdrawn = manifest and not _suiting(settings)(manifest)
        _pin(catalog, version)
    if withdrawn:
        print("It has not passed the gate with this model, so an earlier serves.", file=sys.stderr)


def unpin(state: State = None, kafka: KafkaServers = None, config: Config = None) -> None:
    """Let the scorers follow the newest version again."""
    with _catalog(stored_settings(config, state, kafka)) as catalog:
        catalog.set_pin(None)
    print("The scorers follow the newest version.", file=sys.stderr)


def roll_back(state: State = None, kafka: KafkaServers = None, config: Config = None) -> None:
    """Pin the version before the current one."""
    from feelwire.errors import InvalidInputError

    settings = stored_settings(config, state, kafka)
    with _catalog(settings) as catalog:
        versions = [m.version for m, _ in islice(catalog.usable(_suiting(settings)), 2)]
        if not versions:
            raise InvalidInputError("the scorers are on the shipped vectors: nothing is earlier")
        _pin(catalog, versions[1] if len(versions) > 1 else 0)


def _suiting(settings: "Settings") -> Callable[["Manifest"], bool]:
    from feelwire.models import load_model
    from feelwire_workers.vector_feed import suiting

    return suiting(load_model(settings.model))


def _pin(catalog: "Catalog", version: int) -> None:
    catalog.set_pin(version)
    print(f"Pinned version {version}; `feelwire versions unpin` lifts it.", file=sys.stderr)


@contextmanager
def _catalog(settings: "Settings") -> Iterator["Catalog"]:
    from feelwire_workers.bus import open_bus
    from feelwire_workers.vector_topic import Catalog

    with closing(Catalog(open_bus(settings))) as catalog:
        catalog.catch_up()
        yield catalog
