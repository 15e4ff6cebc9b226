"""What every group of settings has in common."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, FilePath, SecretStr

from feelwire.errors import InvalidInputError


def from_home(path: str | Path) -> str:
    """With the home folder for an opening `~`. `Path.expanduser` would raise at `~nobody-known`."""
    return os.path.expanduser(path)  # noqa: PTH111


FROM_HOME = BeforeValidator(lambda v: from_home(v) if isinstance(v, str | Path) else v)
File = Annotated[FilePath, FROM_HOME]


class Section(BaseModel):
    """A table of the TOML file; its `key` is also the variable FEELWIRE_<TABLE>_<KEY>."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


def reveal(value: SecretStr | None, file: Path | None) -> str | None:
    """A secret, given directly or as a file. The file is read each time, so it can be rotated."""
    if file is None:
        return value.get_secret_value() if value else None
    try:
        return file.read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InvalidInputError(f"cannot read the secret in {file}: {cause}") from None
