"""The teacher labels the pool in int8, a shard at a time, and the shards become lessons."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from feelwire.models.accurate.heads import CAUSE, Heads, logits, softmax
from feelwire.models.accurate.runtime import Runtime
from feelwire.models.accurate.windows import MAX_PIECES, Reading, Window, windows
from feelwire.models.base import Question
from feelwire.records import EMOTIONS, POLARITIES
from feelwire.training.accurate.lessons import Lesson, blank_lesson
from feelwire.training.accurate.pretrained import Spelling
from feelwire.training.progress import Progress
from feelwire.vectors import Floats

SHARD = 4000
# In the pool, most replies are chat between people. What is said to a tracked handle is about it
# more often than that, so the teacher's log odds are moved toward an opinion.
_ADDRESSED_SHIFT = np.float32(0.7)
_NEUTRAL = np.equal(POLARITIES, "neutral")
_NO_EMOTION = np.equal(EMOTIONS, "none")
_CAUSE = np.arange(2) == CAUSE


class _Answer(msgspec.Struct, array_like=True):
    question: Question
    features: bytes
    inside: bytes


def teach(
    runtime: Runtime, speller: Spelling, pool: Sequence[Question], folder: Path, progress: Progress
) -> None:
    """Shards that exist are kept, so an interrupted run goes on where it stopped."""
    folder.mkdir(parents=True, exist_ok=True)
    for first in progress("teaching", range(0, len(pool), SHARD)):
        path = folder / f"{first:07}.msgpack"
        if not path.exists():
            answers = list(_answers(runtime, speller, pool[first : first + SHARD]))
            path.with_suffix(".partial").write_bytes(msgspec.msgpack.encode(answers))
            path.with_suffix(".partial").replace(path)


def taught_lessons(folder: Path, heads: Heads) -> Iterator[Lesson]:
    for path in sorted(folder.glob("*.msgpack")):
        for answer in msgspec.msgpack.decode(path.read_bytes(), type=list[_Answer]):
            lesson, _ = blank_lesson(*answer.question)
            features = _unpacked(answer.features).reshape(len(lesson.mentioned), -1)
            opens_with_handle = lesson.words[0].lstrip().startswith("@")
            shift = _ADDRESSED_SHIFT * (lesson.mentioned[:, :1] & opens_with_handle)
            polarity = logits(heads.polarity, features) - shift * _NEUTRAL
            emotion = logits(heads.emotion, features) - shift * _NO_EMOTION
            present = 1 / (1 + np.exp(-logits(heads.presence, features) - shift * _CAUSE))
            yield replace(
                lesson,
                polarity=softmax(polarity),
                emotion=softmax(emotion),
                presence=np.stack([1 - present, present], axis=-1),
                inside=_unpacked(answer.inside).reshape(lesson.inside.shape),
            )


def _answers(runtime: Runtime, speller: Spelling, pool: Sequence[Question]) -> Iterator[_Answer]:
    planned: list[Window] = []
    for number, (text, targets) in enumerate(pool):
        lesson, tokens = blank_lesson(text, targets)
        reading = Reading(tokens, [speller.spell(word) for word in lesson.words])
        if 0 < len(reading.pieces) <= MAX_PIECES - 2:
            planned += windows(reading, [(number, spans) for spans in targets])
    for run in runtime.run(planned):
        row = 0
        for reading, _, _, asked in run.windows:
            rows = slice(row, row := row + len(asked))
            sums = np.add.reduceat(run.inside[rows], reading.firsts[:-1], axis=-1)
            by_word = np.divide(sums, np.diff(reading.firsts), dtype=np.float32)
            yield _Answer(pool[asked[0][0]], _packed(run.features[rows]), _packed(by_word))


def _packed(array: Floats) -> bytes:
    return array.astype(np.float16).tobytes()


def _unpacked(content: bytes) -> Floats:
    return np.frombuffer(content, np.float16).astype(np.float32)
