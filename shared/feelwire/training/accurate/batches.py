"""Lessons spelled, grouped by length and padded into tensors."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from feelwire.models.accurate.places import places
from feelwire.models.accurate.windows import MAX_PIECES
from feelwire.training.accurate.lessons import Lesson
from feelwire.training.accurate.pretrained import Spelling
from feelwire.training.accurate.sources import SOURCES


class Spelled(NamedTuple):
    lesson: Lesson
    source: str
    pieces: list[int]
    origins: NDArray[np.intp]  # the word of each piece but the first and the last


class Batch(NamedTuple):
    """The network's four inputs, then the answers."""

    pieces: Tensor
    posts: Tensor
    places: Tensor
    sources: Tensor
    polarity: Tensor
    emotion: Tensor
    presence: Tensor
    inside: Tensor

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


def spell(lesson: Lesson, source: str, speller: Spelling) -> Spelled:
    words = [speller.spell(word) for word in lesson.words]
    pieces = [speller.start, *(piece for word in words for piece in word), speller.end]
    origins = np.repeat(np.arange(len(words)), np.array([len(word) for word in words], np.intp))
    return Spelled(lesson, source, pieces, origins)


def by_length(groups: Iterable[Sequence[Spelled]], pieces_a_batch: int) -> Iterator[list[Spelled]]:
    """Batches that need little padding. A group stays together; one too long is left out."""
    sized = [(max(len(item.pieces) for item in group), group) for group in groups]
    batch: list[Spelled] = []
    for length, group in sorted(sized, key=lambda pair: pair[0]):
        if length > MAX_PIECES:
            break
        if batch and (len(batch) + len(group)) * length > pieces_a_batch:
            yield batch
            batch = []
        batch += group
    if batch:
        yield batch


def collate(items: Sequence[Spelled]) -> Batch:
    lessons = [item.lesson for item in items]
    posts = np.repeat(np.arange(len(items)), [len(lesson.mentioned) for lesson in lessons])
    length = max(len(item.pieces) for item in items)
    pieces = np.full((len(items), length), -1)
    mentioned = np.zeros((len(posts), length), np.bool_)
    inside = np.zeros((len(posts), 2, length), np.float32)
    for post, (lesson, _, spelled, origins) in enumerate(items):
        pieces[post, : len(spelled)] = spelled
        mentioned[posts == post, 1 : len(spelled) - 1] = lesson.mentioned[:, origins]
        inside[posts == post, :, 1 : len(spelled) - 1] = lesson.inside[:, :, origins]
    arrays = (
        pieces,
        posts,
        places(mentioned),
        np.array([SOURCES.index(item.source) for item in items])[posts],
        np.concatenate([lesson.polarity for lesson in lessons]),
        np.concatenate([lesson.emotion for lesson in lessons]),
        np.concatenate([lesson.presence for lesson in lessons]),
        inside,
    )
    return Batch(*map(torch.from_numpy, arrays))
