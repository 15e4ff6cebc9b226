"""A model on disk: a folder of files that a manifest names and checksums."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import msgspec

from feelwire.errors import ModelError

FORMAT = 1
MANIFEST = "model.json"
SHIPPED = Path(__file__).parent.parent / "weights"

Kind = Literal["fast", "accurate"]


class _Versioned(msgspec.Struct):
    format: int


class Manifest(_Versioned):
    kind: Kind
    name: str
    sha256: dict[str, str]


def is_shipped(kind: Kind, content: bytes) -> bool:
    """Whether this is one of the files of the shipped model."""
    manifest = msgspec.json.decode((SHIPPED / kind / MANIFEST).read_bytes(), type=Manifest)
    return hashlib.sha256(content).hexdigest() in manifest.sha256.values()


def write_folder(folder: Path, kind: Kind, name: str, files: Mapping[str, bytes]) -> None:
    """Nothing is replaced until all is written, so a full disk leaves an earlier model whole."""
    digests = {filename: hashlib.sha256(data).hexdigest() for filename, data in files.items()}
    manifest = msgspec.json.format(msgspec.json.encode(Manifest(FORMAT, kind, name, digests)))
    files = {**files, MANIFEST: manifest + b"\n"}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as drafts:
            for filename, content in files.items():
                Path(drafts, filename).write_bytes(content)
            for filename in files:
                Path(drafts, filename).replace(folder / filename)
    except OSError as error:
        raise ModelError(f"cannot write the model to {folder}: {error.strerror}") from error


def read_folder(folder: Path) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest and the content of each file that it names."""
    try:
        raw = (folder / MANIFEST).read_bytes()
        found = msgspec.json.decode(raw, type=_Versioned).format
        if found > FORMAT:
            raise ModelError(
                f"the model in {folder} has format {found}, and this feelwire reads up to "
                f"{FORMAT}: upgrade feelwire"
            )
        manifest = msgspec.json.decode(raw, type=Manifest)
        files = {name: (folder / Path(name).name).read_bytes() for name in manifest.sha256}
    except OSError as error:
        raise ModelError(f"{folder} is not a whole model folder: {error}") from error
    except msgspec.DecodeError as error:
        raise ModelError(f"{folder / MANIFEST} is damaged: {error}") from error
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != manifest.sha256[name]:
            raise ModelError(f"{folder / name} is damaged: its checksum differs from {MANIFEST}")
    return manifest, files
