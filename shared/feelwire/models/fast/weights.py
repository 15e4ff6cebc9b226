"""What the fast model has learned besides its vectors, and the files that hold it."""

from dataclasses import dataclass

import numpy as np

from feelwire.models.fast.causes import Extractor, Kernel
from feelwire.models.fast.polarity import Head
from feelwire.vectors import Floats, load_tensors, pack_words, save_tensors, unpack_words

VECTORS_FILE = "vectors.safetensors"
HEADS_FILE = "heads.safetensors"
LEARNING_FILE = "learning.safetensors"  # for going on training the vectors; never read in serving

FORMAT = 2  # of the heads; format 1 has no basis, and pools whole vectors


@dataclass(frozen=True, eq=False)
class Weights:
    lexicon: tuple[str, ...]
    axis: Floats  # the direction of "positive" among the sentiment-specific vectors
    head: Head
    emotions: Floats  # a column for each emotion: a weight for each dimension, and then the bias
    extractor: Extractor

    def to_bytes(self) -> bytes:
        head, extractor = self.head, self.extractor
        basis = {} if head.basis is None else {"head.basis": head.basis}
        return save_tensors(
            {
                "lexicon": pack_words(self.lexicon),
                "axis": self.axis,
                "head.pooled": head.pooled,
                **basis,
                "head.bias": head.bias,
                "head.zoned": head.zoned,
                "head.hashed": head.hashed.astype(np.float16),
                "head.names": head.names.astype(np.int64),
                "head.sharpness": np.array([head.sharpness]),
                "emotions": self.emotions,
                "cause.words": extractor.words.astype(np.float16),
                "cause.edges": extractor.edges.astype(np.float16),
                "cause.reasons": extractor.reasons.astype(np.float16),
                "cause.threshold": np.array([extractor.threshold]),
                **{f"cause.{name}": value for name, value in extractor.kernel._asdict().items()},
            },
            FORMAT if basis else 1,
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> "Weights":
        tensors = load_tensors(content, FORMAT)

        def floats(group: str, *names: str) -> list[Floats]:
            return [tensors[f"{group}.{name}"].astype(np.float32) for name in names]

        words, edges, reasons, threshold = floats("cause", "words", "edges", "reasons", "threshold")
        pooled, bias, zoned, hashed = floats("head", "pooled", "bias", "zoned", "hashed")
        basis = tensors["head.basis"] if tensors["format"][0] > 1 else None
        names, sharpness = tensors["head.names"], tensors["head.sharpness"].item()
        kernel = Kernel(*floats("cause", *Kernel._fields))
        return cls(
            unpack_words(tensors["lexicon"]),
            tensors["axis"],
            Head(basis, pooled, bias, zoned, hashed, names, sharpness),
            tensors["emotions"],
            Extractor(words, edges, reasons, kernel, threshold.item()),
        )
