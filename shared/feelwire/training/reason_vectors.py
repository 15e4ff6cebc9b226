"""Makes the word vectors by which reasons are grouped. Needs the `train` extra.

    python -m feelwire.training.reason_vectors DATA

A sentence encoder is too slow to run for each request, so its sense of a phrase is distilled into
one vector a word, such that the words of a cause add up to what the encoder makes of the whole.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer
from transformers import AutoModel, AutoTokenizer

from feelwire.models.fast.weights import VECTORS_FILE
from feelwire.models.folder import SHIPPED
from feelwire.reasons import VECTORS
from feelwire.text import words
from feelwire.training.labels import labelled_examples, written_examples
from feelwire.vectors import Floats, WordVectors, pack_table, pack_words, save_tensors, unit

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
WORDS, DIMENSIONS = 30_000, 128

_BATCH = 128
_COMMON_WORDS, _HALF_WEIGHT_RANK = 8_000, 300
_STEPS, _RATE = 60, 0.3


def distil(data: Path) -> bytes:
    commonest_first = WordVectors.from_bytes((SHIPPED / "fast" / VECTORS_FILE).read_bytes()).words
    vocabulary = commonest_first[:WORDS]
    examples = labelled_examples(data, "fit") + written_examples()
    causes = sorted({row.text[slice(*row.cause)] for row in examples if row.cause})
    bags = CountVectorizer(analyzer=words, vocabulary=vocabulary, binary=True, dtype=np.float32)
    in_causes = csr_array(bags.transform(causes))

    alone, whole = _encode(vocabulary), _encode(causes)
    ranks = np.arange(len(vocabulary), dtype=np.float32)[:, None]
    prior = unit(alone - alone[:_COMMON_WORDS].mean(axis=0)) * (ranks + 1)
    table = _fit(prior / (ranks + _HALF_WEIGHT_RANK), in_causes, unit(whole - whole.mean(axis=0)))

    phrases = unit(in_causes @ table)
    main_axes = np.linalg.eigh(phrases.T @ phrases).eigenvectors[:, -DIMENSIONS:]
    return save_tensors({"words": pack_words(vocabulary), **pack_table("table", table @ main_axes)})


def _encode(texts: Sequence[str]) -> Floats:
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    by_length = np.argsort([len(text) for text in texts], kind="stable")
    sums = np.zeros((len(texts), encoder.config.hidden_size), np.float32)
    for rows in np.array_split(by_length, -(-len(texts) // _BATCH)):
        batch = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
        with torch.inference_mode():
            states = encoder(**batch).last_hidden_state
        sums[rows] = (states * batch["attention_mask"][..., None]).sum(1).numpy()
    return unit(sums)


def _fit(prior: Floats, in_phrases: csr_array, wanted: Floats) -> Floats:
    """Turns each phrase's sum toward `wanted`. A word that is seldom seen stays near its prior."""
    table = prior.copy()
    for _ in range(_STEPS):
        sums = in_phrases @ table
        lengths = np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 0.3)
        found = sums / lengths
        turn = (wanted - found * (found * wanted).sum(axis=1, keepdims=True)) / lengths
        table += _RATE * (in_phrases.T @ turn + prior - table) / (in_phrases.T @ lengths**-2 + 1)
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    VECTORS.write_bytes(distil(parser.parse_args().data))
