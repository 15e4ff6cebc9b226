import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feelwire.models.base import Question
from feelwire.models.fast import tokens as tokens_module
from feelwire.models.fast import word_index
from feelwire.models.fast.contexts import MAX_MENTIONS, REACH, contexts_of
from feelwire.models.fast.pooling import split_and_pool
from feelwire.models.fast.tokens import UNKNOWN, Reader
from feelwire.text import tokenize

PIECES = [
    "Ab",
    "b",
    " ",
    " ",
    "\n",
    "\t",
    ".",
    "!",
    "@",
    "'s",
    "http://",
    "😡",
    "\u200b",
    ":)",
    ",",
    ":",
    "?",
    "é",
    "\0",
    "abcdefghijklm",
    "7",
]
POSTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def contexts_in(text, *spans, rows=(), hide=True):
    read = Reader({word: row for row, word in enumerate(rows)}).read([text])
    return contexts_of(read, [Question(text, [spans])], hide=hide)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(POSTS, min_size=1, max_size=3))
def test_a_batch_is_read_as_the_tokeniser_reads_each_post(texts):
    expected = tokenize(" ".join(texts))
    rows = {token.word: row for row, token in enumerate(expected)}
    read = Reader(rows).read(texts)
    found = zip(read.rows, read.starts, read.ends, strict=True)
    assert [token for token in found if token[1] < token[2]] == [
        (rows[word], start, end) for word, start, end in expected
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("baaaad", "bad"),
        ("goooood", "good"),
        ("service's", "service"),
        ("#badservice", "bad service"),
        ("#GoodService", "good service"),
        ("badservice", "?"),
        ("glorp", "good"),
    ],
)
def test_an_unknown_word_falls_back_on_known_ones(text, expected):
    known = ["bad", "good", "service"]
    reader = Reader({word: row for row, word in enumerate(known)}, {"glorp": "good"})
    assert [[*known, "?"][row] for row in reader.read([text]).rows] == expected.split()


def test_the_words_of_a_hashtag_share_its_place():
    read = Reader({"bad": 0, "service": 1}).read(["(#badservice) Bad,\nbad"])
    assert read.rows.tolist() == [UNKNOWN, 0, 1, UNKNOWN, 0, UNKNOWN, UNKNOWN, 0]
    assert read.starts.tolist() == [0, 1, 1, 12, 14, 17, 19, 19]
    assert read.ends.tolist() == [1, 12, 12, 13, 17, 18, 19, 22]


def test_words_that_share_a_slot_are_not_confused(monkeypatch):
    monkeypatch.setattr(word_index, "SLOT_BITS", 1)
    known = ["ab", "abc", "b", "abcdefghijk", "abcdefghijz", "abcdefghijklmnop"]
    reader = Reader({word: row for row, word in enumerate(known)})
    read = reader.read([*known, "a", "abcdefghij", "abcdefghijklmnopq"])
    assert read.rows.tolist() == [*range(len(known)), *[UNKNOWN] * 3]


def test_the_readers_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(tokens_module, "CACHE_SIZE", 50)
    reader = Reader({})
    assert len(reader.read([f"w{n}" for n in range(500)] + ["x" * 100]).rows) == 501
    assert len(reader._pieces) <= 50
    assert "x" * 100 not in reader._pieces


def test_every_mention_of_the_target_is_hidden():
    contexts = contexts_in("big joy is joy", (0, 7), (11, 14), rows=["big", "joy", "is"])
    assert contexts.rows.tolist() == [UNKNOWN, 2, UNKNOWN] * 2
    assert contexts.distances.tolist()[:3] == [0, 1, 2]
    assert contexts.ends[0] == 7


def test_the_work_on_a_long_post_is_bounded():
    contexts = contexts_in("Pexo is ok " * 2000, *((11 * n, 11 * n + 4) for n in range(2000)))
    assert len(contexts) == MAX_MENTIONS
    assert contexts.sizes.max() == 2 * REACH + 1
    assert contexts.starts[contexts.anchors[-1]] > 19_000


@pytest.mark.parametrize("seed", range(20))
def test_pooling_follows_the_paper(seed):
    rng = np.random.default_rng(seed)
    table, listed = rng.uniform(-1, 1, (6, 4)).astype(np.float32), rng.random(6) < 0.5
    post = rng.integers(0, 6, rng.integers(1, 9))
    at = int(rng.integers(len(post)))
    text = " ".join("abcdef"[row] for row in post)
    contexts = contexts_in(text, (2 * at, 2 * at + 1), rows="abcdef", hide=False)

    whole, kept = table[post], (table * listed[:, None])[post]
    parts = {
        "whole": whole,
        "left": whole[:at],
        "target": whole[at : at + 1],
        "right": whole[at + 1 :],
        "left lexicon": kept[:at],
        "right lexicon": kept[at + 1 :],
    }
    pools = (np.max, np.min, np.mean, np.std, np.prod)
    expected = [
        [pool(part, axis=0) if len(part) else np.zeros(4) for pool in pools]
        for part in parts.values()
    ]
    pooled = split_and_pool(contexts, table, listed, list(parts))
    np.testing.assert_allclose(pooled.features()[0], expected, atol=1e-3)
    weights = rng.standard_normal((6, 5, 4, 3), np.float32)
    weighed = np.tensordot(pooled.features(), weights, 3)
    np.testing.assert_allclose(pooled.weigh(weights), weighed, atol=1e-4)
