"""Finding the words that name a feeling, and choosing one for each target."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from feelwire.models.fast import feelings, grammar
from feelwire.models.fast.contexts import Contexts
from feelwire.models.fast.tokens import CUE_WORDS
from feelwire.records import Emotion, Polarity

LOOK_BEHIND = 40  # characters

EMOTIONS_OF: dict[Polarity, tuple[Emotion, ...]] = {
    "negative": ("anger", "disgust", "fear", "sadness", "surprise"),
    "neutral": ("none",),
    "positive": ("joy", "surprise"),
}


class Cue(NamedTuple):
    first: int  # token
    last: int
    emotion: Emotion
    distance: int  # from the mention


def choose_cues(contexts: Contexts, allowed: Sequence[Collection[Emotion]]) -> list[Cue | None]:
    """For each context, the nearest word of the most frequent synonym set that it is allowed."""
    found: dict[int, list[Cue]] = defaultdict(list)
    places = np.flatnonzero(contexts.are(grammar.FEELING))
    for at, owner in zip(places.tolist(), contexts.owners[places].tolist(), strict=True):
        if cue := _cue_at(contexts, at, owner, allowed[owner]):
            found[owner].append(cue)
    chosen: list[Cue | None] = [None] * len(contexts)
    for owner, cues in found.items():
        chosen[owner] = cues[0] if len(cues) == 1 else _most_frequent(cues)
    return chosen


def _most_frequent(cues: list[Cue]) -> Cue:
    votes = Counter(cue.emotion for cue in cues)
    return min(cues, key=lambda cue: (-votes[cue.emotion], cue.distance))


def _cue_at(contexts: Contexts, at: int, owner: int, allowed: Collection[Emotion]) -> Cue | None:
    word = CUE_WORDS[contexts.codes.item(at)]
    emotion, first, last = feelings.CUES[word], at, at
    text, start, end = contexts.text, contexts.starts.item(at), contexts.ends.item(at)
    first_token = contexts.firsts.item(owner)
    last_token = first_token + contexts.sizes.item(owner) - 1
    behind = max(contexts.origins.item(owner), start - LOOK_BEHIND)
    limit = contexts.ends.item(last_token)

    if rule := feelings.NEEDS_BEFORE.get(word):
        if at == first_token or not rule.search(text, behind, start):
            return None
        first = at - 1
    # Where the emotion is given, its word marks the place of the cause even after a "not".
    if len(allowed) > 1 and (negator := contexts.negators.item(first)) >= 0:
        if emotion != "joy":  # "not worried" is no feeling, but "not happy" is one
            return None
        first, emotion = negator, "disgust" if word in ("like", "liked") else "sadness"
    if emotion not in allowed:
        return None
    if rule := feelings.NEEDS_AFTER.get(word):
        if not (rest := rule.match(text, end, limit)):
            return None
        while last < last_token and contexts.ends.item(last + 1) <= rest.end():
            last += 1
    if (
        ((rule := feelings.ONLY_AFTER.get(word)) and not rule.search(text, behind, start))
        or ((rule := feelings.NEVER_AFTER.get(word)) and rule.search(text, behind, start))
        or ((rule := feelings.NEVER_BEFORE.get(word)) and rule.match(text, end, limit))
        or (word == "afraid" and feelings.APOLOGY.search(text, behind, min(end + 70, limit)))
    ):
        return None
    return Cue(first, last, emotion, abs(contexts.distances.item(at)))
