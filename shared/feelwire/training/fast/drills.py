"""Generated one-line posts, which teach what labelled tweets seldom show on its own.

Without them a linear model reads a verdict into "X is" itself, whatever word follows.
"""

from collections.abc import Mapping, Sequence
from random import Random

from feelwire.records import Polarity
from feelwire.training.datasets import Example

STRONG_VALENCE = 1.8  # on VADER's scale of -4 to 4
NAME = "Brixtel"

_CLAIMS = ("{} is {}", "{} is so {}", "{} was {}", "{} is really {}", "{} has been {}", "{} {}")
_DENIALS = ("{} is not {}", "{} isn't {}", "{} wasn't {}", "{} is never {}", "{} is not very {}")
_JOINTS = (" but ", ", but ", ". ", ", ", " and ", " while ")
_ENDINGS = ("", "", ".", "!", " today", " again")
_OTHER_NAMES = ("Kovari", "Pexo", "Yumtide", "the weather", "my day", "the traffic")


def drills(valences: Mapping[str, float], vocabulary: Sequence[str], count: int) -> list[Example]:
    """`valences` is a sentiment lexicon, and `vocabulary` has the commonest words first."""
    random = Random(0)
    common = [word for word in vocabulary[150:12_000] if word.isalpha()]
    words: dict[Polarity, list[str]] = {
        "negative": [word for word in common if valences.get(word, 0) <= -STRONG_VALENCE],
        "positive": [word for word in common if valences.get(word, 0) >= STRONG_VALENCE],
        "neutral": [word for word in common if word not in valences],
    }
    if not all(words.values()):
        return []

    def clause(name: str) -> tuple[str, Polarity]:
        label = random.choice(list(words))
        if label == "negative" and random.random() < 0.3:
            return random.choice(_DENIALS).format(name, random.choice(words["positive"])), label
        word = random.choice(words[label])
        if label == "neutral" and random.random() < 0.4:
            word = f"zq{word}"  # a word that the model has never seen
        return random.choice(_CLAIMS).format(name, word), label

    examples = []
    for _ in range(count):
        own, label = clause(NAME)
        clauses = [own, clause(random.choice(_OTHER_NAMES))[0]][: random.choice((1, 2))]
        random.shuffle(clauses)
        text = random.choice(_JOINTS).join(clauses) + random.choice(_ENDINGS)
        start = text.index(NAME)
        examples.append(Example(text, NAME, ((start, start + len(NAME)),), label))
    return examples
