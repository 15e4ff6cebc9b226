"""The models, and loading one by name or from a folder."""

from pathlib import Path
from typing import get_args

from feelwire.errors import ModelError
from feelwire.models.base import Model
from feelwire.models.folder import SHIPPED, Kind, read_folder

DEFAULT_MODEL = "accurate"


def model_folder(model: str | Path) -> Path:
    if model in get_args(Kind):
        return SHIPPED / model
    if not Path(model).is_dir():
        raise ModelError(f'there is no model "{model}": give "accurate", "fast" or a model folder')
    return Path(model)


def load_model(model: str | Path = DEFAULT_MODEL, threads: int = 1) -> Model:
    manifest, files = read_folder(model_folder(model))
    # Imported here so that neither model pays for the other's runtime at start-up.
    if manifest.kind == "fast":
        from feelwire.models.fast import FastModel

        return FastModel.from_files(manifest.name, files)
    from feelwire.models.accurate import AccurateModel

    return AccurateModel.from_files(manifest.name, files, threads)
