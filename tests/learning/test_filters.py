import random
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feelwire.learning.filters import AUTHOR_CAP, AUTHOR_WINDOW, SampleFilter
from feelwire.records import Sample
from feelwire.vectors import load_tensors, save_tensors
from tests.learning.streams import chatter, flipped


@pytest.fixture
def sieve(base):
    return SampleFilter(base)


def positive(*texts, author=None):
    return [Sample(text=text, label="positive", author=author) for text in texts]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("a fine day :)", "learned"),
        ("a fine day", "learned"),
        ("RT @someone: a fine day :)", "repost"),
        ("a fine day :) until lunch 😡", "mixed"),
        ("a fine day :(", "mixed"),
        (":) 😊", "empty"),
        ("", "empty"),
    ],
)
def test_each_sample_has_one_outcome(sieve, text, outcome):
    assert +sieve.sift(positive(text))[1] == {outcome: 1}


def test_the_label_is_hidden(sieve):
    (lesson,), _ = sieve.sift(positive("Fine 😊 day :-)"))
    assert lesson.words == ["fine", "day"]


def test_a_copy_is_dropped_in_the_same_batch_and_after_a_restart(base, sieve):
    copies = positive("@ann see https://a.example/1 :)", "@bob SEE https://a.example/2 😊")
    assert len(sieve.sift(copies)[0]) == 1
    restored = SampleFilter(base)
    restored.restore(load_tensors(save_tensors(sieve.tensors())))
    assert restored.sift(copies)[0] == []


def test_spam_with_variations_is_dropped(sieve):
    rng = random.Random(0)
    advert = "claim your free coins today before the big launch ends at midnight"
    spam = positive(*(f"{advert} x{rng.getrandbits(32):x} :)" for _ in range(2_000)))
    assert len(sieve.sift(spam)[0]) < 40


def test_posts_that_share_only_common_words_pass(base, sieve):
    rng = random.Random(0)
    known = [word for word in base.vectors.words[:5_000] if word.isalpha()]
    zipf = list(accumulate(1 / rank for rank in range(1, len(known) + 1)))
    texts = (" ".join(rng.choices(known, cum_weights=zipf, k=14)) for _ in range(20_000))
    assert sieve.sift(positive(*texts))[1]["duplicate"] < 20


def test_an_author_gets_more_room_only_from_others(sieve):
    flood = positive(*(f"note a{n}" for n in range(2 * AUTHOR_WINDOW)), author="flood")
    assert len(sieve.sift(flood)[0]) == AUTHOR_CAP
    sieve.sift(positive(*(f"note b{n}" for n in range(AUTHOR_WINDOW * 3 // 2))))
    more = positive(*(f"note c{n}" for n in range(500)), author="flood")
    assert len(sieve.sift(more)[0]) == AUTHOR_CAP


def test_a_batch_whose_labels_contradict_its_words_is_dropped(sieve):
    lessons, outcomes = sieve.sift(flipped(chatter(300, seed=1)))
    assert not lessons
    assert outcomes["contrary"] > 250
    assert len(sieve.sift(chatter(300, seed=2))[0]) > 250


@given(st.lists(st.tuples(st.text(max_size=30), st.none() | st.text(min_size=1)), max_size=8))
def test_any_text_is_accounted_for(base, rows):
    samples = [Sample(text=text, label="negative", author=author) for text, author in rows]
    lessons, outcomes = SampleFilter(base).sift(samples)
    assert outcomes.total() == len(samples)
    assert outcomes["learned"] == len(lessons)
