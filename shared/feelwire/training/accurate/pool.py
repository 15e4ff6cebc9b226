"""Everything that the teachers label for the student."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from random import Random

from feelwire.models.fast.weights import VECTORS_FILE
from feelwire.models.folder import SHIPPED
from feelwire.training.accurate import recipe
from feelwire.training.accurate.corpus import Corpus
from feelwire.training.accurate.lessons import Lesson, words_of
from feelwire.training.accurate.names import stand_in_names
from feelwire.training.accurate.rewrites import Rewriter
from feelwire.training.accurate.sources import read_sources
from feelwire.training.unlabelled import guessed_questions
from feelwire.vectors import WordVectors


def build_corpus(data: Path) -> Corpus:
    """The labelled sources, then two without answers: "guessed" and "rewritten"."""
    random = Random(0)
    sources = read_sources(data)
    unlabelled = {"guessed": _guessed(data, random), "rewritten": _rewritten(sources, random)}
    corpus = Corpus.of({**sources, **unlabelled})
    named = [lesson for name in recipe.REWRITTEN for lesson in sources[name]]
    return corpus.with_names(stand_in_names(named, corpus.word_counts(), random))


def _guessed(data: Path, random: Random) -> Iterator[Lesson]:
    posts = islice(guessed_questions(data, random), recipe.GUESSED_POSTS)
    for rank, questions in enumerate(posts):
        for text, (spans,) in questions[: 3 if rank < recipe.GUESSED_POSTS // 2 else 1]:
            yield Lesson(words_of(text, spans), {})


def _rewritten(sources: Mapping[str, Sequence[Lesson]], random: Random) -> Iterator[Lesson]:
    posts = {name: [words for words, _ in sources[name] if words] for name in recipe.REWRITTEN}
    vectors = WordVectors.from_bytes((SHIPPED / "fast" / VECTORS_FILE).read_bytes())
    rewriter = Rewriter([post for source in posts.values() for post in source], vectors, random)
    for name, count in recipe.REWRITTEN.items():
        for index in range(count):
            yield Lesson(rewriter.rewritten(posts[name][index * len(posts[name]) // count]), {})
