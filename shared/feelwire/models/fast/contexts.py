"""The tokens around each mention of each target, laid end to end in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from feelwire.models.base import Question
from feelwire.models.fast import grammar
from feelwire.models.fast.tokens import UNKNOWN, Int32s, Tokens, code_of
from feelwire.records import Span
from feelwire.vectors import Floats, Ints

REACH = 48  # tokens on each side of a mention
NEGATION_REACH = 3
MAX_MENTIONS = 8  # of one target in one post; with more, these are spread over the post
WHOLE_POST_STRIDE = 400  # characters between the places from which a whole post is read

Number = TypeVar("Number", np.intp, np.float64)

_TARGET_CODE, _ADDRESSEE_CODE = code_of("<target>"), code_of("<@target>")


@dataclass(frozen=True, eq=False)
class Contexts:
    text: str
    # One entry a context:
    targets: Ints  # which target of the batch it belongs to
    origins: Ints  # where its post starts in `text`
    sizes: Ints  # how many tokens it has
    names: Ints  # a code for the mention's words; 0 for a whole post
    # One entry a token:
    rows: Int32s
    codes: Int32s
    kinds: Int32s
    starts: Ints
    ends: Ints
    distances: Ints  # from the mention: negative on its left, zero inside it

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def owners(self) -> Ints:
        """The context of each token."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def firsts(self) -> Ints:
        """The first token of each context."""
        return starts_of(self.sizes)

    @cached_property
    def anchors(self) -> Ints:
        """The token at which each context's mention stands."""
        return self.firsts + np.bincount(self.owners[self.distances < 0], minlength=len(self))

    @cached_property
    def sentences(self) -> Ints:
        """A number that the tokens of one sentence share."""
        return self.count_before(grammar.STOP)[:-1]

    @cached_property
    def clauses(self) -> Ints:
        """A number that the tokens of one clause share."""
        return self.count_before(grammar.STOP | grammar.PAUSE | grammar.CONTRAST)[:-1]

    @cached_property
    def negators(self) -> Ints:
        """For each token, the "not" or "never" shortly before it in its clause, or -1."""
        places = np.arange(len(self.kinds))
        latest = np.maximum.accumulate(np.where(self.are(grammar.NEGATOR), places, -1))
        near = (latest < places) & (places - latest <= NEGATION_REACH)
        near &= (latest >= self.firsts[self.owners]) & (self.clauses[latest] == self.clauses)
        return np.where(near, latest, -1)

    @cached_property
    def token_weights(self) -> Floats:
        """What one token of each context counts for, so that long posts run up no high scores."""
        return (1 / np.sqrt(self.sizes + 4)).astype(np.float32)

    def sums(self, values: Floats) -> Floats:
        """For each context, the weighted sum of `values`, which have a row for each token."""
        sums = np.zeros((len(self), values.shape[1]), np.float32)
        filled = np.flatnonzero(self.sizes)
        sums[filled] = np.add.reduceat(values, self.firsts[filled])
        sums *= self.token_weights[:, None]
        return sums

    def count_before(self, kind: int) -> Ints:
        return totals_before(self.are(kind), np.intp)

    def are(self, kind: int) -> NDArray[np.bool_]:
        return (self.kinds & kind).astype(np.bool_)

    def spans(self, owners: Ints, firsts: Ints, lasts: Ints) -> list[Span]:
        """Stretches of tokens, as offsets into their own posts."""
        origins = self.origins[owners]
        starts, ends = self.starts[firsts] - origins, self.ends[lasts] - origins
        return list(zip(starts.tolist(), ends.tolist(), strict=True))

    def select(self, chosen: Ints) -> "Contexts":
        at = ranges(self.firsts[chosen], self.sizes[chosen])
        tokens = (self.rows, self.codes, self.kinds, self.starts, self.ends, self.distances)
        return Contexts(
            self.text,
            self.targets[chosen],
            self.origins[chosen],
            self.sizes[chosen],
            self.names[chosen],
            *(field[at] for field in tokens),  # type: ignore[arg-type]
        )


def starts_of(sizes: Ints) -> Ints:
    """Where each of several runs begins when they lie end to end."""
    starts: Ints = sizes.cumsum() - sizes
    return starts


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """Each `range(start, start + size)`, end to end."""
    places: Ints = np.arange(sizes.sum()) + (starts - starts_of(sizes)).repeat(sizes)
    return places


def totals_before(values: NDArray[np.generic], dtype: type[Number]) -> NDArray[Number]:
    """Entry `i` is the sum of `values[:i]`, so the sum of any stretch is one subtraction."""
    totals = np.zeros(len(values) + 1, dtype)
    np.cumsum(values, out=totals[1:])
    return totals


def contexts_of(tokens: Tokens, questions: Sequence[Question], *, hide: bool = True) -> Contexts:
    """With `hide`, every mention of a context's target becomes one token that tells no name."""
    listed: list[int] = []
    target = 0
    for post, (text, targets) in enumerate(questions):
        for spans in targets:
            for start, end in spans or _places(text):
                listed += (target, post, start, end)
            target += 1
    owners, posts, starts, ends = np.array(listed, np.intp).reshape(-1, 4).T
    post_starts = np.array(tokens.post_starts)
    bounds = tokens.starts.searchsorted(post_starts)
    origins = post_starts[posts]
    firsts = tokens.ends.searchsorted(origins + starts, "right").clip(max=bounds[posts + 1])
    lasts = np.where(starts < ends, tokens.starts.searchsorted(origins + ends), 0).clip(firsts)

    read = _spread(owners)
    lefts = np.maximum(firsts - REACH, bounds[posts])[read]
    sizes = np.minimum(lasts + REACH, bounds[posts + 1])[read] - lefts
    at = ranges(lefts, sizes)
    context = np.repeat(np.arange(len(read)), sizes)
    before, after = at - firsts[read][context], at + 1 - lasts[read][context]
    distances = np.minimum(before, 0) + np.maximum(after, 0)
    own = np.flatnonzero(distances == 0)
    name_codes = np.bincount(context[own], tokens.codes[at[own]], len(read)).astype(np.intp)
    if hide:
        # Numbering each target's tokens apart lets one search find the mention that holds a token.
        stride = len(tokens.rows) + 1
        keys = owners[read][context] * stride + at
        holders = (owners * stride + firsts).searchsorted(keys, "right") - 1
        named = (holders >= 0) & (keys < (owners * stride + lasts)[holders])
        kept = np.flatnonzero(~named | (at == firsts[holders]))
        at, distances = at[kept], distances[kept]
        sizes = np.bincount(context[kept], minlength=len(read))
    rows, codes, kinds, token_ends = (
        tokens.rows[at],
        tokens.codes[at],
        tokens.kinds[at],
        tokens.ends[at],
    )
    if hide:
        names = np.flatnonzero(named[kept])
        rows[names] = UNKNOWN
        codes[names] = np.where(kinds[names] & grammar.HANDLE, _ADDRESSEE_CODE, _TARGET_CODE)
        kinds[names] = kinds[names] & (grammar.HANDLE | grammar.HASHTAG) | grammar.TARGET
        token_ends[names] = tokens.ends[lasts[holders[kept[names]]] - 1]
    return Contexts(
        tokens.text,
        owners[read],
        origins[read],
        sizes,
        name_codes,
        rows,
        codes,
        kinds,
        tokens.starts[at],
        token_ends,
        distances,
    )


def _places(text: str) -> list[Span]:
    return [(at, at) for at in range(0, len(text) or 1, WHOLE_POST_STRIDE)]


def _spread(owners: Ints) -> Ints:
    """The mentions to read: at most `MAX_MENTIONS` of each target, evenly spaced."""
    counts = np.bincount(owners)
    ranks = ranges(np.zeros_like(counts), counts)
    return np.flatnonzero(ranks * MAX_MENTIONS % counts[owners] < MAX_MENTIONS)
