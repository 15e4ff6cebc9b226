"""A picture of an evaluation."""

import warnings
from pathlib import Path

import numpy as np

from feelwire.errors import InvalidInputError
from feelwire.records import POLARITIES
from feelwire.training.evaluation import Evaluation
from feelwire_workers.files.writers import printable

try:
    from matplotlib.figure import Figure
except ImportError as error:
    raise InvalidInputError("--plot needs matplotlib: pip install matplotlib") from error

TARGETS_SHOWN = 12


def save_plot(scores: Evaluation, path: Path) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    figure.suptitle(
        f"{scores.model} on {scores.rows:,} rows: "
        f"accuracy {scores.accuracy}, macro-F1 {scores.macro_f1}",
        parse_math=False,
    )
    matrix, bars = figure.subplots(1, 2)

    counts = np.array([list(row.values()) for row in scores.confusion.values()])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        matrix.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    matrix.set(xlabel="Judged", ylabel="Labelled")
    matrix.set_xticks(range(len(POLARITIES)), POLARITIES)
    matrix.set_yticks(range(len(POLARITIES)), POLARITIES)

    shown = scores.by_target[:TARGETS_SHOWN][::-1]
    names = [f"{printable(each.target[:24])} ({each.rows:,})" for each in shown]
    bars.bar_label(
        bars.barh(range(len(shown)), [100 * each.accuracy for each in shown]), fmt="%.0f"
    )
    bars.set_yticks(range(len(shown)), names, parse_math=False)
    bars.set(xlim=(0, 107), xlabel="Accuracy by target (rows), %")
    bars.spines[["top", "right"]].set_visible(False)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
            figure.savefig(path, dpi=150)
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"cannot write {path}: {error}") from None
