"""Saving a file that must never be found half written."""

import os
from pathlib import Path


def write_atomically(path: Path, *parts: bytes) -> None:
    """A crash at any moment leaves either the old file or the new one.

    Only its owner may read it, since it holds words of people's posts.
    """
    draft = path.with_name(f"{path.name}.new")
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    draft.touch(mode=0o600)
    with draft.open("wb") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
