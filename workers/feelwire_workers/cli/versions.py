"""`feelwire versions`: which learned vectors the scorers use."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from feelwire_workers.cli.listing import print_rows
from feelwire_workers.cli.options import Config, KafkaServers, State
from feelwire_workers.cli.stored import stored_settings

if TYPE_CHECKING:
    from feelwire_workers.vector_topic import Catalog


def list_versions(state: State = None, kafka: KafkaServers = None, config: Config = None) -> None:
    """List the versions that are kept, newest first."""
    with _catalog(config, state, kafka) as (catalog, withdrawn):
        status = dict.fromkeys(_usable(catalog, withdrawn)[:1], "current") | {catalog.pin: "pinned"}
        rows = [
            {
                "version": version,
                "status": "withdrawn" if version in withdrawn else status.get(version),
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
    with _catalog(config, state, kafka) as (catalog, withdrawn):
        _pin(catalog, version)
    if version in withdrawn:
        print("It has not passed the gate with this model, so an earlier serves.", file=sys.stderr)


def unpin(state: State = None, kafka: KafkaServers = None, config: Config = None) -> None:
    """Let the scorers follow the newest version again."""
    with _catalog(config, state, kafka) as (catalog, _):
        catalog.set_pin(None)
    print("The scorers follow the newest version.", file=sys.stderr)


def roll_back(state: State = None, kafka: KafkaServers = None, config: Config = None) -> None:
    """Pin the version before the current one."""
    from feelwire.errors import InvalidInputError

    with _catalog(config, state, kafka) as (catalog, withdrawn):
        versions = _usable(catalog, withdrawn)
        if not versions:
            raise InvalidInputError("the scorers are on the shipped vectors: nothing is earlier")
        _pin(catalog, versions[1] if len(versions) > 1 else 0)


def _usable(catalog: "Catalog", withdrawn: set[int]) -> list[int]:
    return [each.version for each in catalog.allowed() if each.version not in withdrawn]


def _pin(catalog: "Catalog", version: int) -> None:
    catalog.set_pin(version)
    print(f"Pinned version {version}; `feelwire versions unpin` lifts it.", file=sys.stderr)


@contextmanager
def _catalog(
    config: Path | None, state: Path | None, kafka: str | None
) -> Iterator[tuple["Catalog", set[int]]]:
    """With the versions that have not passed the gate with the configured model."""
    from feelwire_workers.bus import open_bus
    from feelwire_workers.vector_topic import Catalog

    settings = stored_settings(config, state, kafka)
    model = settings.model if settings.model in ("fast", "accurate") else "custom"
    with closing(Catalog(open_bus(settings))) as catalog:
        catalog.catch_up()
        yield (
            catalog,
            {v for v, manifest in catalog.manifests.items() if model not in manifest.gate},
        )
