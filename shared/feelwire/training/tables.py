"""Results to be shown as a table, or given to a script."""

from msgspec import Struct

Cell = str | float | None


class Table(Struct):
    """Numbers are percentages, and None is a figure that was not published or not measured."""

    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""


def percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 1)
