import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feelwire.learning import vocabulary as module
from feelwire.learning.vocabulary import Limits, Vocabulary, proven_polarities
from feelwire.vectors import unpack_words


def see(vocabulary, counts, samples=10):
    vocabulary.age(samples)
    vocabulary.admit({word: n for word, n in counts.items() if word not in vocabulary.slots})
    slots = [vocabulary.slots[w] for w in counts if w in vocabulary.slots for _ in range(counts[w])]
    yes = np.ones(len(slots), bool)
    vocabulary.tally(np.array(slots, np.intp), yes, yes, 0.5)
    vocabulary.drop_stale()


def test_counts_add_up_across_batches():
    vocabulary = Vocabulary(Limits(min_count=5))
    for batch in range(1, 11):
        see(vocabulary, {"zorbly": 1})
        assert ("zorbly" in vocabulary.slots) == (batch >= 5)


def test_a_stale_word_leaves():
    vocabulary = Vocabulary(Limits(stale_samples=30))
    see(vocabulary, {"old": 5, "kept": 5})
    for _ in range(3):
        see(vocabulary, {"kept": 1})
    assert list(vocabulary.slots) == ["kept"]


def test_only_a_more_used_word_takes_a_slot():
    vocabulary = Vocabulary(Limits(max_words=2))
    see(vocabulary, {"busy": 50, "quiet": 7})
    see(vocabulary, {"new": 6})
    assert set(vocabulary.slots) == {"busy", "quiet"}
    see(vocabulary, {"new": 2})
    assert set(vocabulary.slots) == {"busy", "new"}


def test_one_offs_neither_fill_the_memory_nor_crowd_out_a_steady_word(monkeypatch):
    monkeypatch.setattr(module, "MAX_CANDIDATES", 100)
    vocabulary = Vocabulary(Limits(min_count=20))
    for batch in range(40):
        see(vocabulary, {"steady": 1} | {f"w{batch}x{n}": 1 for n in range(30)})
        assert len(unpack_words(vocabulary.tensors()["candidates"])) <= 100
    assert list(vocabulary.slots) == ["steady"]


@given(st.lists(st.dictionaries(st.sampled_from("abcdefgh"), st.integers(1, 9)), max_size=20))
def test_slots_and_words_always_agree(batches):
    vocabulary = Vocabulary(Limits(max_words=3, stale_samples=40))
    for counts in batches:
        see(vocabulary, counts)
        assert vocabulary.slots == {w: slot for slot, w in enumerate(vocabulary.words) if w}


@pytest.mark.parametrize(
    ("uses", "positive", "share_then", "share_overall", "side"),
    [
        (100, 95, 0.5, 0.5, 1),
        (100, 5, 0.5, 0.5, -1),
        (3, 3, 0.5, 0.5, 0),
        (1000, 900, 0.9, 0.6, 0),  # in fashion while the whole stream was cheerful
        (1000, 500, 0.75, 0.5, 0),  # evenly used, in a file sorted by label
        (0, 0, 0.5, 0.5, 0),
    ],
)
def test_polarity_needs_proof(uses, positive, share_then, share_overall, side):
    tallies = np.array([[uses, uses, positive, uses * share_then, uses, 0]], np.float32)
    assert np.sign(proven_polarities(tallies, share_overall)[0]) == side
