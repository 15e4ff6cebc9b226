"""The parts of `python -m benchmarks`. Each is a module with a function `figures(data)`."""

from importlib import import_module
from pathlib import Path

from benchmarks.timing import table_row
from deploy.local.services import UnavailableError
from feelwire.errors import FeelwireError

PARTS = ("accurate", "fast", "scorer", "score", "ingest", "start")


def measure(part: str, data: Path) -> bool:
    """Prints the part's figures, and says whether it met every target."""
    met = True
    try:
        for figure in import_module(f"benchmarks.{part}_speed").figures(data):
            print(figure, flush=True)
            met &= not figure.missed
    except (FeelwireError, ModuleNotFoundError, UnavailableError) as error:
        print(table_row(f"{part}: {error}", "", "", "not run"), flush=True)
        return False
    return met
