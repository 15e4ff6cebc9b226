"""The names that stand in for a target's own, so that no name can carry a verdict."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from random import Random

from feelwire.training.accurate.lessons import Lesson, Role

Name = tuple[str, ...]

_SYLLABLES = [
    onset + vowel
    for onset in ("b", "br", "c", "d", "f", "gl", "k", "l", "m", "n", "p", "r", "s", "t", "v", "z")
    for vowel in "aeiou"
]
_ENDINGS = ("", "", "x", "n", "ly", "r", "co", "tel", "ify", "s", "l")
_DRAWN = 40_000


def stand_in_names(lessons: Iterable[Lesson], counts: Counter[str], random: Random) -> list[Name]:
    """The lessons' own targets, the proper nouns among the counted words, and invented names."""
    targets = Counter(name for lesson in lessons if 0 < len(name := _name(lesson)) <= 3)
    proper: list[Name] = [
        (word,)
        for word, count in counts.items()
        if count >= 15 and word[0] == " " and word[1:].istitle() and count > counts[word.lower()]
    ]
    names = [
        *random.choices(list(targets), [count**0.5 for count in targets.values()], k=_DRAWN),
        *random.choices(proper, [counts[word] ** 0.5 for (word,) in proper], k=_DRAWN * 3 // 4),
        *(_invented(random) for _ in range(_DRAWN // 2)),
    ]
    tags = [(" #" + "".join(name).replace(" ", "").lstrip("@#"),) for name in names[::14]]
    return [*names, *tags, *[(" @user",)] * (_DRAWN // 4)]


def _name(lesson: Lesson) -> Name:
    words = lesson.words
    for index, word in enumerate(words):
        if word.role == Role.NAME and "@" not in word.text:
            rest = takewhile(lambda later: later.role == Role.REST_OF_NAME, words[index + 1 :])
            return (" " + word.text.lstrip(), *(later.text for later in rest))
    return ()


def _invented(random: Random) -> Name:
    syllables = random.choices(_SYLLABLES, k=random.choice((1, 2, 2, 3)))
    return (" " + "".join([*syllables, random.choice(_ENDINGS)]).title(),)
