"""A model's scores on the public sets."""

from pathlib import Path

from feelwire.errors import InvalidInputError
from feelwire.models.base import Model
from feelwire.training.datasets import read_examples
from feelwire.training.evaluation import evaluate
from feelwire.training.progress import Progress
from feelwire.training.tables import Cell, Table, percent

POLARITY_SETS = ("dong2014", "semeval2017_topic", "airline", "newsmtsc", "mams")


def public_scores(model: Model, data: Path, split: str, progress: Progress) -> list[Table]:
    """Sets that the folder lacks are left out."""
    present = [name for name in POLARITY_SETS if _has(data, name, split)]
    if not present:
        raise InvalidInputError(
            f"{data} holds no polarity set; docs/model-card.md gives the layout"
        )
    rows: list[list[Cell]] = []
    for name in progress("Scoring", present):
        scores = evaluate(model, read_examples(data, f"polarity/{name}/{split}"))
        figures = [str(scores.accuracy), str(scores.macro_f1), percent(scores.calibration_error)]
        rows.append([name, f"{scores.rows:,}", *figures])
    columns = ["Set", "Rows", "Accuracy", "Macro-F1", "Calibration error"]
    return [Table(f"{model.name} on the {split} splits", columns, rows, "Intervals are 95%.")]


def _has(data: Path, name: str, split: str) -> bool:
    stored = "train" if (name, split) == ("dong2014", "dev") else split
    return (data / "polarity" / name / f"{stored}.jsonl.gz").is_file()
