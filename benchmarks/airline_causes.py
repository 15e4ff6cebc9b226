"""The airline posts as a model reads them, beside the reason that crowd workers gave each."""

import argparse
from pathlib import Path
from typing import NamedTuple

from feelwire import Analyzer
from feelwire.records import Match, Opinion, Polarity
from feelwire.training.datasets import read_rows


class Read(NamedTuple):
    opinion: Opinion
    label: Polarity  # the workers'
    reason: str | None  # None where the post is not negative, or the workers could not tell


def arguments(about: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--model", default="accurate")
    return parser


def read_airline(data: Path, split: str, model: str) -> list[Read]:
    rows = list(read_rows(data, f"polarity/airline/{split}"))
    asked = [
        (row["text"], [Match(row["target"], "airline", tuple(map(tuple, sorted(row["spans"]))))])
        for row in rows
    ]
    return [
        Read(
            opinion,
            row["label"],
            None if row["reason"] == "Can't Tell" else row["reason"],
        )
        for row, (opinion,) in zip(rows, Analyzer(model).judge(asked), strict=True)
    ]
