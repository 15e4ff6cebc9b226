import numpy as np
import pytest
import safetensors.numpy

from feelwire import ModelError
from feelwire.vectors import WordVectors, save_tensors


def test_vectors_survive_storage_to_within_a_byte():
    rng = np.random.default_rng(0)
    tables = rng.standard_normal((3, 8), np.float32), np.zeros((3, 4), np.float32)
    stored = WordVectors.from_bytes(WordVectors(("a", "😡", "<user>"), *tables, 7).to_bytes())
    assert (stored.rows, stored.version) == ({"a": 0, "😡": 1, "<user>": 2}, 7)
    assert np.abs(stored.skipgram - tables[0]).max() <= np.abs(tables[0]).max() / 254 + 1e-6
    assert not stored.sentiment.any()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"not tensors", "damaged"),
        (save_tensors({}), "lack 'words'"),
        (safetensors.numpy.save({"format": np.array([99])}), "upgrade"),
    ],
)
def test_damaged_or_newer_vectors_are_refused(content, cause):
    with pytest.raises(ModelError, match=cause):
        WordVectors.from_bytes(content)


@pytest.mark.parametrize("table", [np.zeros((2, 4)), np.full((1, 4), np.nan)])
def test_a_table_must_fit_its_words(table):
    with pytest.raises(ModelError, match="finite"):
        WordVectors(("a",), table, table)
