"""`feelwire eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from feelwire_workers.cli import label_flags as flags
from feelwire_workers.cli.file_flags import with_file_flags
from feelwire_workers.cli.options import Config, ModelName
from feelwire_workers.files.options import DEFAULT_OPTIONS, FileOptions

if TYPE_CHECKING:
    from feelwire.training.tables import Table

Paper = Literal["polarity", "causes"]


@with_file_flags
def evaluate(
    file: flags.LabelledFile = None,
    model: ModelName = None,
    as_json: flags.AsJson = False,
    plot: Annotated[
        Path | None, Option(help="Also draw the scores in a .png, .svg or .pdf.", metavar="FILE")
    ] = None,
    track: flags.OneTarget = None,
    label_column: flags.LabelColumn = None,
    target_column: flags.TargetColumn = None,
    data: flags.DataFolder = None,
    split: Annotated[Literal["dev", "test"], Option(help="The split of the public sets.")] = "test",
    paper: Annotated[
        Paper | None, Option(help="With --data: reproduce that paper's tables, in a few minutes.")
    ] = None,
    parser: Annotated[
        bool, Option("--parser", help="With --paper causes: also try spaCy's parse subtrees.")
    ] = False,
    config: Config = None,
    file_options: FileOptions = DEFAULT_OPTIONS,
) -> None:
    """Score a model on your labelled rows, or on the public sets."""
    from feelwire.errors import InvalidInputError
    from feelwire.models import load_model
    from feelwire.training import evaluation
    from feelwire.training.public_sets import public_scores
    from feelwire_workers.evaluating import terminal
    from feelwire_workers.files.labelled import LabelColumns, read_labelled
    from feelwire_workers.files.opening import InputFile
    from feelwire_workers.settings import load_settings

    flags.check_one_source(file, data)
    if (paper and not data) or (parser and paper != "causes") or (plot and data):
        raise InvalidInputError(
            "--paper goes with --data, --parser with --paper causes, and --plot with a FILE"
        )
    chosen = (model or "fast") if paper else load_settings(config, model=model).model
    if data:
        if paper:
            tables = _paper_tables(paper, chosen, data, split, parser)
        else:
            tables = public_scores(load_model(chosen), data, split, terminal.progress_bar)
        (terminal.print_json if as_json else terminal.print_tables)(tables)
        return

    if plot:
        from feelwire_workers.evaluating.plot import save_plot  # fails early without matplotlib
    columns = LabelColumns(label_column, target_column, track)
    examples, lines = read_labelled(InputFile(str(file), file_options), columns)
    scores = evaluation.evaluate(load_model(chosen), examples, terminal.progress_bar)
    if as_json:
        terminal.print_json(terminal.evaluation_json(scores, lines))
    else:
        terminal.print_tables(terminal.evaluation_tables(scores, lines))
    if plot:
        save_plot(scores, plot)


def _paper_tables(paper: Paper, name: str, data: Path, split: str, parser: bool) -> "list[Table]":
    from feelwire.errors import InvalidInputError
    from feelwire.models import load_model
    from feelwire.models.fast import FastModel
    from feelwire.training.fast.cause_paper import cause_tables
    from feelwire.training.fast.parse_trees import Subtrees
    from feelwire.training.fast.polarity_paper import polarity_tables
    from feelwire_workers.evaluating.terminal import progress_bar

    if not isinstance(model := load_model(name), FastModel):
        raise InvalidInputError("--paper needs the vectors of a fast model")
    if paper == "polarity":
        return polarity_tables(model, data, progress_bar, split)
    return cause_tables(model, data, progress_bar, split, Subtrees() if parser else None)
