from random import Random

import pytest

from feelwire.models.fast.weights import VECTORS_FILE
from feelwire.models.folder import SHIPPED
from feelwire.training.accurate.lessons import Role, lesson_of, words_of
from feelwire.training.accurate.rewrites import Rewriter, spliced
from feelwire.training.labels import written_examples
from feelwire.vectors import WordVectors

LESSONS = [lesson_of(row, ["polarity"]) for row in Random(0).sample(written_examples(), 300)]


def text_of(words):
    return "".join(word.text for word in words).strip()


@pytest.mark.parametrize(
    ("text", "mention", "roles"),
    [
        ("Blue Sky’s app", (0, 8), [Role.NAME, Role.REST_OF_NAME, Role.POSSESSIVE, Role.OTHER]),
        ("hi @acme", (4, 8), [Role.OTHER, Role.NAME]),
    ],
)
def test_a_mention_is_a_name_and_perhaps_a_possessive(text, mention, roles):
    words = words_of(text, [mention])
    assert [word.role for word in words] == roles
    assert text_of(words) == text


def test_a_spliced_lesson_has_the_target_cause_and_answers_of_one_post():
    def gist(lesson):
        marked = [word for word in lesson.words if word.role or word.in_cue or word.in_cause]
        return marked, lesson.answers

    originals = list(map(gist, LESSONS))
    assert all(gist(lesson) in originals for lesson in spliced(LESSONS, 100, Random(0)))


def test_a_rewrite_keeps_a_target_and_mostly_changes_the_post():
    posts = [lesson.words for lesson in LESSONS]
    vectors = WordVectors.from_bytes((SHIPPED / "fast" / VECTORS_FILE).read_bytes())
    rewrites = list(map(Rewriter(posts, vectors, Random(0)).rewritten, posts))
    assert all(any(word.role == Role.NAME for word in post) for post in rewrites)
    assert sum(text_of(a) != text_of(b) for a, b in zip(posts, rewrites, strict=True)) > 250
