"""`feelwire train`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from feelwire_workers.cli import label_flags as flags
from feelwire_workers.cli.file_flags import with_file_flags
from feelwire_workers.cli.options import Config, ModelName
from feelwire_workers.files.options import DEFAULT_OPTIONS, FileOptions

if TYPE_CHECKING:
    from feelwire.training.adapting import Adaptation


@with_file_flags
def train(
    out: Annotated[Path, Option(help="The model folder to write.", metavar="DIR")],
    file: flags.LabelledFile = None,
    model: ModelName = None,
    as_json: flags.AsJson = False,
    track: flags.OneTarget = None,
    label_column: flags.LabelColumn = None,
    target_column: flags.TargetColumn = None,
    data: flags.DataFolder = None,
    new_vectors: Annotated[
        bool, Option("--new-vectors", help="With --data and --model fast: train the vectors too.")
    ] = False,
    config: Config = None,
    file_options: FileOptions = DEFAULT_OPTIONS,
) -> None:
    """Adapt a model to your labelled rows, or train one from the public sets."""
    from feelwire.errors import InvalidInputError
    from feelwire.training.adapting import adapt
    from feelwire_workers.evaluating.terminal import progress_bar
    from feelwire_workers.files.labelled import LabelColumns, read_labelled
    from feelwire_workers.files.opening import InputFile
    from feelwire_workers.settings import load_settings
    from feelwire_workers.settings.section import from_home

    flags.check_one_source(file, data)
    out = Path(from_home(out))  # as --model is; a shell leaves the ~ of --out=~/mine
    _check_writable(out)
    chosen = load_settings(config, model=model).model
    if new_vectors and not (data and chosen == "fast"):
        raise InvalidInputError("--new-vectors needs --data and --model fast")
    if data:
        _train_from_public_sets(chosen, data, out, new_vectors)
    else:
        columns = LabelColumns(label_column, target_column, track)
        examples, _ = read_labelled(InputFile(str(file), file_options), columns)
        _show(adapt(chosen, examples, out, progress_bar), as_json)
    # A bare "fast" or "accurate" would name a shipped model.
    usable = out.absolute() if str(out) in ("fast", "accurate") else out
    print(f"Saved. Use it with --model {usable}", file=sys.stderr)


def _check_writable(out: Path) -> None:
    """Before the training, which may take long."""
    from feelwire.errors import InvalidInputError
    from feelwire.models.folder import MANIFEST

    nearest = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InvalidInputError(f"cannot write {out}: {nearest} is not a writable folder")
    if out.is_dir() and any(out.iterdir()) and not (out / MANIFEST).exists():
        raise InvalidInputError(f"{out} holds other files than a model: choose another --out")


def _train_from_public_sets(kind: str, data: Path, out: Path, new_vectors: bool) -> None:
    from feelwire.errors import InvalidInputError
    from feelwire_workers.evaluating.terminal import progress_bar

    if kind == "fast":
        from feelwire.training.fast.recipe import train as train_fast

        train_fast(data, out, progress_bar, new_vectors=new_vectors)
    elif kind == "accurate":
        try:
            from feelwire.training.accurate.pipeline import train as train_accurate

            train_accurate(data, out, Path(f"{out.absolute()}-checkpoints"), progress_bar)
        except ModuleNotFoundError as error:
            raise InvalidInputError(
                f"this training needs {error.name}: pip install torch transformers onnx"
            ) from None
    else:
        raise InvalidInputError("with --data, --model must be fast or accurate")


def _show(result: "Adaptation", as_json: bool) -> None:
    from feelwire.training.tables import Table
    from feelwire_workers.evaluating.terminal import print_json, print_tables

    stages = {"before": result.before, "after": result.after}
    if as_json:
        figures = {
            stage: {"accuracy": scores.accuracy.value, "macro_f1": scores.macro_f1.value}
            for stage, scores in stages.items()
        }
        print_json({"model": result.name, "held_out_rows": result.after.rows, **figures})
    else:
        table = Table(
            f"{result.name}, on {result.after.rows:,} held-out rows",
            ["", "Accuracy", "Macro-F1"],
            [[name.title(), str(s.accuracy), str(s.macro_f1)] for name, s in stages.items()],
            "The saved model has since learned from those rows too.",
        )
        print_tables([table])
    if result.after.macro_f1.value < result.before.macro_f1.value:
        print("Adapting did not help on the held-out rows: more rows may.", file=sys.stderr)
