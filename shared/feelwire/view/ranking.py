"""From a sample of opinions to ranked reasons."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from feelwire.models.fast import grammar
from feelwire.reasons import group, shipped_space
from feelwire.records import Polarity
from feelwire.text import words
from feelwire.view.results import Reason
from feelwire.view.samples import Drawn

KEYS_PER_REASON = 30

_LABEL_CHOICES = 5
_LABEL_LENGTH = 60
_NEEDS_MORE = (
    grammar.DETERMINER
    | grammar.CONJUNCTION
    | grammar.SUBORDINATOR
    | grammar.PREPOSITION
    | grammar.AUXILIARY
    | grammar.SUBJECT
    | grammar.WH_WORD
)


def rank_reasons(
    target: str,
    polarity: Polarity,
    now: Sequence[Drawn],
    before: Sequence[Drawn] = (),
    scale: float = 1,
) -> list[Reason]:
    """The reasons of `now`, the largest first. `scale` makes `before` comparable with it."""
    posts: dict[str, list[Drawn]] = defaultdict(list)
    for drawn in reversed(now):
        if drawn.glance.cause:
            posts[drawn.glance.cause].append(drawn)
    earlier: dict[str, float] = defaultdict(float)
    for glance, weight in before:
        if glance.cause:
            earlier[glance.cause] += weight * scale
    if not posts:
        return []
    phrases = list(dict.fromkeys([*posts, *earlier]))
    weights = np.array([sum(d.weight for d in posts.get(p, ())) for p in phrases], np.float32)
    estimated = any(drawn.weight > 1 for drawn in (*now, *before))
    reasons = []
    for rows in group(shipped_space().embed(phrases, target), weights):
        members = [phrases[row] for row in rows]
        current = _label_first([phrase for phrase in members if phrase in posts])
        keys = [drawn.glance.key for phrase in current for drawn in posts[phrase]]
        size = round(float(weights[rows].sum()))
        usual = round(sum(earlier.get(phrase, 0.0) for phrase in members), 1)
        reasons.append(Reason(current[0], polarity, size, usual, estimated, keys[:KEYS_PER_REASON]))
    return sorted(reasons, key=lambda reason: -reason.posts)


def _label_first(phrases: list[str]) -> list[str]:
    """Of the most typical phrases, the first that is whole, and can be read at a glance."""
    label = min(phrases[:_LABEL_CHOICES], key=lambda p: (_cut_short(p), max(len(p), _LABEL_LENGTH)))
    return [label, *(phrase for phrase in phrases if phrase != label)]


def _cut_short(phrase: str) -> bool:
    return any(grammar.kind_of(word) & _NEEDS_MORE for word in words(phrase)[-1:])
