"""Adapting either model to a user's labelled rows."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from feelwire.errors import InvalidInputError
from feelwire.models import load_model, model_folder
from feelwire.models.folder import Kind, read_folder, write_folder
from feelwire.training.datasets import Example
from feelwire.training.evaluation import Evaluation, evaluate
from feelwire.training.progress import Progress, silent

MIN_ROWS = 50
MAX_ROWS = 50_000
HELD_OUT = 5  # one post in this many


class Adaptation(NamedTuple):
    """The scores are of the held-out rows. The saved model has since learned those too."""

    name: str
    before: Evaluation
    after: Evaluation


def adapt(
    model: str | Path, examples: Sequence[Example], out: Path, progress: Progress = silent
) -> Adaptation:
    """Refits the heads of `model` and writes the result to the folder `out`."""
    learned, held = _split(examples)
    manifest, files = read_folder(model_folder(model))
    steps = iter(progress("Adapting", range(4)))

    next(steps)
    before = evaluate(load_model(model), held)
    next(steps)
    with TemporaryDirectory() as trial:
        write_folder(Path(trial), manifest.kind, "trial", _refit(manifest.kind, files, learned))
        next(steps)
        after = evaluate(load_model(trial), held)
    next(steps)
    files = _refit(manifest.kind, files, examples)
    digest = hashlib.sha256(b"".join(files.values())).hexdigest()
    name = f"{manifest.name.partition('.')[0]}.{digest[:8]}"
    write_folder(out, manifest.kind, name, files)
    next(steps, None)
    return Adaptation(name, before, after)


def _split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Rows with one text stay together, or the held-out score would flatter."""
    if len(examples) > MAX_ROWS:
        raise InvalidInputError(f"adapting takes up to {MAX_ROWS:,} rows, not {len(examples):,}")
    texts = sorted({example.text for example in examples}, key=lambda t: zlib.crc32(t.encode()))
    if len(texts) < MIN_ROWS:
        raise InvalidInputError(
            f"adapting needs at least {MIN_ROWS} rows with different texts, and there are "
            f"{len(texts)}; a few hundred work best"
        )
    if len(labels := {example.label for example in examples}) == 1:
        raise InvalidInputError(
            f"every row is {labels.pop()}, so the model would learn to say nothing else: "
            "add rows with other labels"
        )
    held = set(texts[::HELD_OUT])
    return (
        [example for example in examples if example.text not in held],
        [example for example in examples if example.text in held],
    )


def _refit(kind: Kind, files: Mapping[str, bytes], examples: Sequence[Example]) -> dict[str, bytes]:
    if kind == "fast":
        from feelwire.training.fast.refit import refit
    else:
        from feelwire.training.accurate_refit import refit
    return refit(files, examples)
