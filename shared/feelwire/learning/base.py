"""The shipped tables from which live learning starts."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from feelwire.errors import ModelError
from feelwire.learning.learned import tables_checksum
from feelwire.models import model_folder
from feelwire.models.fast import FastModel
from feelwire.models.fast.polarity import STRONG_WORD
from feelwire.models.fast.spelling import COMMON_WORDS
from feelwire.models.fast.weights import LEARNING_FILE, VECTORS_FILE
from feelwire.models.folder import read_folder
from feelwire.vectors import Tensors, WordVectors, load_tensors


@dataclass(frozen=True, eq=False)
class Base:
    model: FastModel
    training_state: bytes

    @classmethod
    def load(cls, model: str | Path = "fast") -> "Base":
        """The tables of `model` if it is a fast one, or else those of the shipped fast model."""
        manifest, files = read_folder(model_folder(model))
        if manifest.kind != "fast":
            return cls.load()
        if LEARNING_FILE not in files:
            shipped = read_folder(model_folder("fast"))[1]
            if files.get(VECTORS_FILE) != shipped[VECTORS_FILE]:
                raise ModelError(
                    f"the model in {model} has vectors of its own but no {LEARNING_FILE}, "
                    "so they cannot go on learning"
                )
            files[LEARNING_FILE] = shipped[LEARNING_FILE]
        return cls(FastModel.from_files(manifest.name, files), files[LEARNING_FILE])

    @property
    def vectors(self) -> WordVectors:
        return self.model.vectors

    @cached_property
    def checksum(self) -> str:
        return tables_checksum(self.vectors)

    @cached_property
    def anchors(self) -> dict[str, int]:
        """The rows that never move: common words and the lexicon, on which the classifiers rest."""
        lexicon = set(self.model.weights.lexicon)
        return {
            word: row
            for word, row in self.vectors.rows.items()
            if row < COMMON_WORDS or word in lexicon or not word[0].isalnum()
        }

    @cached_property
    def in_lexicon(self) -> NDArray[np.bool_]:
        lexicon = set(self.model.weights.lexicon)
        return np.array([word in lexicon and word.isalpha() for word in self.vectors.words])

    @cached_property
    def strong_words(self) -> dict[str, int]:
        """1 for a word of the lexicon that is plainly positive, -1 for a plainly negative one."""
        leanings = self.model.space.leanings[:-1]
        rows = np.flatnonzero(self.in_lexicon & (np.abs(leanings) >= STRONG_WORD))
        return {self.vectors.words[row]: 1 if leanings[row] > 0 else -1 for row in rows.tolist()}

    def tensors(self) -> Tensors:
        return load_tensors(self.training_state)
