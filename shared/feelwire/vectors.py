"""The two word-vector tables, as shipped and as the embedding worker publishes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from feelwire.errors import ModelError

Floats = NDArray[np.float32]
Ints = NDArray[np.intp]
Tensors = Mapping[str, NDArray[Any]]

FORMAT = 1


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Row `i` of each table belongs to `words[i]`, a word as `feelwire.text.normalise` gives it."""

    words: tuple[str, ...]
    skipgram: Floats
    sentiment: Floats
    version: int = 0  # 0 is the shipped table

    def __post_init__(self) -> None:
        for table in (self.skipgram, self.sentiment):
            if table.ndim != 2 or len(table) != len(self.words) or not np.isfinite(table).all():
                raise ModelError("word vectors need one row of finite numbers for each word")

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def to_bytes(self) -> bytes:
        """Safetensors with one byte a number."""
        return save_tensors(
            {
                "version": np.array([self.version]),
                "words": pack_words(self.words),
                **pack_table("skipgram", self.skipgram),
                **pack_table("sentiment", self.sentiment),
            }
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> "WordVectors":
        tensors = load_tensors(content)
        return cls(
            unpack_words(tensors["words"]),
            unpack_table("skipgram", tensors),
            unpack_table("sentiment", tensors),
            int(tensors["version"][0]),
        )


class _Complete(dict[str, NDArray[Any]]):
    def __missing__(self, name: str) -> NDArray[Any]:
        raise ModelError(f"these weights are damaged: they lack {name!r}")


def save_tensors(tensors: Tensors, version: int = FORMAT) -> bytes:
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    return safetensors.numpy.save({"format": np.array([version]), **contiguous})


def load_tensors(content: bytes, newest: int = FORMAT) -> Tensors:
    """Asking the result for a tensor that it lacks raises `ModelError`."""
    try:
        tensors = _Complete(safetensors.numpy.load(content))
    except SafetensorError as error:
        raise ModelError(f"these weights are damaged: {error}") from error
    if (found := int(tensors["format"][0])) > newest:
        raise ModelError(
            f"these weights have format {found}, and this feelwire reads up to {newest}: "
            "upgrade feelwire"
        )
    return tensors


def pack_table(name: str, table: Floats) -> Tensors:
    """A table as bytes, and a scale for each row."""
    scale = np.maximum(np.abs(table).max(axis=1, keepdims=True), np.float32(1e-12)) / 127
    return {name: np.rint(table / scale).astype(np.int8), f"{name}.scale": scale}


def unpack_table(name: str, tensors: Tensors) -> Floats:
    table: Floats = tensors[name] * tensors[f"{name}.scale"]
    return table


def pack_words(words: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: NDArray[np.uint8]) -> tuple[str, ...]:
    return tuple(packed.tobytes().decode().split("\n")) if len(packed) else ()


def unit(vectors: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-9))
    return scaled


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(1, keepdims=True))
    chances: Floats = powers / powers.sum(1, keepdims=True)
    return chances
