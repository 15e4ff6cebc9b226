"""A corpus as one network reads it: spelled, renamed, grouped by length and padded."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader

from feelwire.models.accurate.places import places
from feelwire.models.accurate.spelling import MAX_PIECES_A_WORD
from feelwire.models.accurate.windows import MAX_PIECES
from feelwire.training.accurate.corpus import HIDDEN_NAME, NOTHING, TOKEN_BREAK, Corpus
from feelwire.training.accurate.lessons import Role
from feelwire.vectors import Ints

ASPECT_SOURCES = ("mams", "laptops")
"""Their targets are words such as "price", which are not names, and so are left as they are."""

_OWN_NAME = -1
_BATCHES_SORTED_TOGETHER = 100


class Spelling(Protocol):
    start: int
    end: int

    def spell(self, token: str) -> Sequence[int]: ...


class Naming(NamedTuple):
    """What becomes of a target's name."""

    hidden: bool = False
    changed: float = 0.0  # the share of lessons shown under another name
    twinned: float = 0.0  # the share shown a second time, under yet another


class Batch(NamedTuple):
    pieces: Tensor  # padded with -1
    places: Tensor
    rows: Tensor  # of the corpus; twins come last, in the order of the batch's first rows
    origins: Tensor  # each piece's index among the corpus's words, or -1
    sources: Tensor
    answers: Tensor
    inside: Tensor  # row, cue or cause, piece
    twins: int

    def to(self, device: torch.device) -> "Batch":
        moved = [part.to(device, non_blocking=True) for part in self[:-1]]
        return Batch._make([*moved, self.twins])


class Reader:
    def __init__(self, corpus: Corpus, speller: Spelling) -> None:
        self.corpus = corpus
        self._start, self._end = speller.start, speller.end
        self._spellings = np.full((len(corpus.entries), MAX_PIECES_A_WORD), -1, np.int32)
        for row, entry in enumerate(corpus.entries[1:], 1):
            pieces = [piece for token in entry.split(TOKEN_BREAK) for piece in speller.spell(token)]
            self._spellings[row, : len(pieces)] = pieces[:MAX_PIECES_A_WORD]
        self._sizes = (self._spellings >= 0).sum(1, dtype=np.int32)
        self._firsts = corpus.lengths.cumsum() - corpus.lengths
        self.lengths = np.add.reduceat(self._sizes[corpus.words], self._firsts) + 2
        self._named = ~np.isin(corpus.source_names, ASPECT_SOURCES)

    def grouped(self, rows: Ints, pieces_a_batch: int) -> list[Ints]:
        """Batches that need little padding, each from rows that were near each other."""
        size = _BATCHES_SORTED_TOGETHER * pieces_a_batch // int(self.lengths[rows].mean())
        batches = []
        for near in np.array_split(rows, -(-len(rows) // size)):
            ordered = near[np.argsort(self.lengths[near], kind="stable")]
            numbers = self.lengths[ordered].cumsum() // pieces_a_batch
            batches += np.split(ordered, np.flatnonzero(np.diff(numbers)) + 1)
        return batches

    def batches(
        self, plan: Sequence[Ints], naming: Naming, first: int = 0, workers: int = 0
    ) -> Iterable[Batch]:
        """The batches from `first` on. Each is the same wherever the run began."""

        def batch(step: int) -> Batch:
            return self.batch(plan[step], naming, np.random.default_rng(step))

        loader: Iterable[Batch] = DataLoader(
            range(first, len(plan)),
            batch_size=None,
            collate_fn=batch,
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            pin_memory=bool(workers),
        )
        return loader

    def sample(self, count: int) -> list[Batch]:
        """Lessons on which to measure what each layer is given."""
        random = np.random.default_rng(0)
        plan = self.grouped(random.choice(len(self.lengths), count), pieces_a_batch=300)
        return [self.batch(rows, Naming(), random) for rows in plan]

    def batch(self, rows: Ints, naming: Naming, random: np.random.Generator) -> Batch:
        corpus = self.corpus
        twins = int(len(rows) * naming.twinned)
        changed = np.append(random.random(len(rows)) < naming.changed, np.ones(twins, np.bool_))
        rows = random.permutation(rows)
        rows = np.append(rows, rows[:twins])
        names = np.where(changed, random.choice(corpus.names, len(rows)), _OWN_NAME)
        names = np.where(naming.hidden, HIDDEN_NAME, names)
        pieces, origins = self._spelled(
            rows, np.where(self._named[corpus.sources[rows]], names, _OWN_NAME)
        )
        arrays: list[NDArray[Any]] = [
            pieces,
            places((corpus.roles[origins] != Role.OTHER) & (origins >= 0)),
            rows,
            origins,
            corpus.sources[rows],
            corpus.answers[rows],
            corpus.inside[origins].transpose(0, 2, 1).copy(),
        ]
        return Batch._make([*map(torch.from_numpy, arrays), twins])

    def _spelled(self, rows: Ints, names: Ints) -> tuple[Ints, Ints]:
        """The pieces of each row under its name, and their origins. The longest are cut short."""
        row_of_word, within = _spread(self.corpus.lengths[rows])
        words = self._firsts[rows][row_of_word] + within
        roles, name = self.corpus.roles[words], names[row_of_word]
        entries = np.select(
            [name == _OWN_NAME, roles == Role.NAME, roles == Role.REST_OF_NAME],
            [self.corpus.words[words], name, NOTHING],
            self.corpus.words[words],
        )
        word_of_piece, slot = _spread(self._sizes[entries])
        lengths = np.bincount(row_of_word[word_of_piece], minlength=len(rows))
        row, column = _spread(lengths)
        pieces, origins = np.full((2, len(rows), lengths.max() + 2), -1)
        pieces[row, column + 1] = self._spellings[entries[word_of_piece], slot]
        origins[row, column + 1] = words[word_of_piece]
        ends = np.arange(len(rows)), np.minimum(lengths + 1, MAX_PIECES - 1)
        pieces[:, 0], pieces[ends], origins[ends] = self._start, self._end, -1
        return pieces[:, :MAX_PIECES].copy(), origins[:, :MAX_PIECES].copy()


def _spread(sizes: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """For groups of these sizes laid end to end: each item's group, and its index in it."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return groups, np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups]
