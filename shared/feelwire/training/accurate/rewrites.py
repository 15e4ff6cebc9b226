"""New posts made from labelled ones, since few unlabelled posts are customers'."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from random import Random

import numpy as np

from feelwire.training.accurate.lessons import Lesson, Role, Word
from feelwire.vectors import WordVectors, unit

Words = Sequence[Word]

_SHORT = 18
_NEIGHBOURS = 12
_CLAUSE_ENDS = frozenset(".,!?")
_CLAUSE_OPENERS = frozenset((" but", " and", " so", " because"))


def spliced(lessons: Sequence[Lesson], count: int, random: Random) -> Iterator[Lesson]:
    """Two short posts as one, with the answers of one, to teach which words are a target's."""
    short = [
        lesson
        for lesson in lessons
        if len(lesson.words) <= _SHORT and any(word.role for word in lesson.words)
    ]
    for _ in range(count):
        lesson, other = random.choices(short, k=2)
        yield Lesson(_joined(lesson.words, other.words, random), lesson.answers)


class Rewriter:
    """Its rewrites may change what a post means, so a teacher has to label them."""

    def __init__(self, posts: Sequence[Words], vectors: WordVectors, random: Random) -> None:
        self._posts, self._vectors, self._random = posts, vectors, random
        self._directions = unit(vectors.skipgram)
        self._neighbours = cache(self._nearest)
        self._spare_clauses = [
            clause
            for post in posts
            for clause in _clauses(
                [word for word in post if not word.role] if post[0].role else post
            )
            if len(clause) > 1 and not any(word.role for word in clause)
        ]

    def rewritten(self, post: Words) -> Words:
        changes: dict[Callable[[Words], Words], float] = {
            self._crossed: 0.45,
            self._beside_another: 0.12,
            self._among_others: 0.025,
            self._name_moved: 0.1,
            self._shortened: 0.25,
            self._reworded: 0.6,
        }
        chosen = [change for change, chance in changes.items() if self._random.random() < chance]
        for change in chosen or [self._reworded]:
            post = change(post)
        return post

    def _crossed(self, post: Words) -> Words:
        """Some of its clauses give way to those of other posts."""
        random = self._random
        addressed = _opens_with_its_handle(post)
        clauses = [post[:1], *_clauses(post[1:])] if addressed else _clauses(post)
        kept = [c for c in clauses if any(word.role for word in c) or random.random() < 0.6]
        for clause in random.choices(self._spare_clauses, k=random.choice((0, 1, 1, 1, 2))):
            kept.insert(random.randint(addressed, len(kept)), clause)
        return [word for clause in kept for word in clause] or post

    def _beside_another(self, post: Words) -> Words:
        return _joined(post, self._random.choice(self._posts), self._random)

    def _among_others(self, post: Words) -> Words:
        for _ in range(self._random.randint(2, 4)):
            post = self._beside_another(post)
        return post

    def _name_moved(self, post: Words) -> Words:
        """An opening handle goes to the end; any other post is made to open with one."""
        if _opens_with_its_handle(post):
            return [*post[1:], post[0]]
        return [Word(" @brand", Role.NAME), *(Word(word.text) for word in post)]

    def _shortened(self, post: Words) -> Words:
        return [word for word in post if word.role or self._random.random() > 0.15] or post

    def _reworded(self, post: Words) -> Words:
        return [
            self._neighbour(word) if not word.role and self._random.random() < 0.22 else word
            for word in post
        ]

    def _neighbour(self, word: Word) -> Word:
        """A word used in the same places, which is often its opposite."""
        near = self._neighbours(word.text.lstrip().lower())
        return Word(" " + self._random.choice(near)) if near else word

    def _nearest(self, word: str) -> list[str]:
        if not word.isalpha() or (row := self._vectors.rows.get(word)) is None:
            return []
        rows = np.argpartition(self._directions @ -self._directions[row], _NEIGHBOURS)
        near = (self._vectors.words[other] for other in sorted(rows[:_NEIGHBOURS]) if other != row)
        return [other for other in near if other[0] != "<"]


def _opens_with_its_handle(post: Words) -> bool:
    return post[0].role == Role.NAME and post[0].text.startswith(" @")


def _clauses(post: Words) -> list[Words]:
    cuts = [
        index
        for index, (before, word) in enumerate(pairwise(post), 1)
        if word.text in _CLAUSE_OPENERS or (before.text[-1] in _CLAUSE_ENDS and word.text[0] == " ")
    ]
    return [post[start:end] for start, end in pairwise([0, *cuts, len(post)])]


def _joined(post: Words, other: Words, random: Random) -> list[Word]:
    first, second = random.sample([post, [Word(word.text) for word in other]], 2)
    link = [Word(random.choice("...!,"))] * first[-1].text[-1].isalnum()
    return [*first, *link, *second]
