"""The labelled sets, as lessons."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random

from msgspec.structs import replace

from feelwire import emoticons
from feelwire.models.accurate.heads import CAUSE
from feelwire.records import EMOTIONS, Emotion
from feelwire.training.accurate.augment import spliced
from feelwire.training.accurate.lessons import Lesson, blank_lesson, covered, lessons_of
from feelwire.training.datasets import Example, read_examples, read_rows
from feelwire.training.labels import labelled_examples, written_examples

_TARGETED = {
    "dong": "polarity/dong2014/fit",
    "semeval": "polarity/semeval2017_topic/train",
    "news": "polarity/newsmtsc/train",
    "mams": "polarity/mams/train",
    "laptops": "polarity/semeval14_laptops/train",
}
SOURCES = ("labelled", "written", "taught", *_TARGETED, "messages", "emotions", "prose", "spliced")
OWN_SOURCES = {"labelled", "written", "taught", "spliced"}
"""These follow the product's definitions. Each of the others is given its own biases."""

_SPLICED = 12_000
_EMOTION_NAMES: dict[str, Emotion] = {"love": "joy", "neutral": "none", **{e: e for e in EMOTIONS}}


def read_sources(data: Path) -> dict[str, list[Lesson]]:
    """Every source but "taught", which the teacher provides."""
    held_out = {example.text for example in labelled_examples(data, "dev")}
    sources = {
        name: lessons_of([row for row in read_examples(data, path) if row.text not in held_out])
        for name, path in _TARGETED.items()
    }
    labelled = lessons_of(_with_whole_posts(_without_chat(labelled_examples(data, "fit"))))
    written = lessons_of(_with_whole_posts([*written_examples(), *_bare_signs()]))
    return sources | {
        "labelled": labelled,
        "written": written,
        "spliced": spliced([*labelled[::3], *written], _SPLICED, Random(0)),
        "messages": lessons_of(list(_messages(data))),
        "emotions": list(_emotions(data)),
        "prose": list(_prose_causes(data)),
    }


def _without_chat(examples: list[Example]) -> list[Example]:
    """Keeps a quarter of the neutral replies to a handle.

    Most are chat between people. The network cannot tell their handles from a brand's, and would
    learn that nothing said to a handle is about it.
    """
    return [
        example
        for example in examples
        if example.label != "neutral"
        or not (example.spans[0][0] == 0 and example.text.startswith("@"))
        or zlib.crc32(example.text.encode()) % 4 == 1
    ]


def _with_whole_posts(examples: list[Example]) -> list[Example]:
    """A feeling about a post's one target is also, nearly always, the feeling of the post."""
    targets: dict[str, list[Example]] = {}
    for example in examples:
        targets.setdefault(example.text, []).append(example)
    return examples + [
        replace(only, spans=())
        for only, *others in targets.values()
        if not others and only.label != "neutral" and zlib.crc32(only.text.encode()) % 3 == 0
    ]


def _bare_signs() -> Iterator[Example]:
    """An emoji decides when a name is all that it can be aimed at."""
    for sign in emoticons.WORDS:
        if label := emoticons.polarity_of(sign):
            yield Example(f"Brand {sign}", "Brand", ((0, 5),), label)


def _messages(data: Path) -> Iterator[Example]:
    for row in read_rows(data, "message/kaggle_tweets/train"):
        emotion: Emotion | None = "none" if row["label"] == "neutral" else None
        yield Example(row["text"], "", (), row["label"], emotion)


def _emotions(data: Path) -> Iterator[Lesson]:
    for name in ("emotion/semeval18_ec/train", "emotion/exalt/train"):
        for row in read_rows(data, name):
            if named := {_EMOTION_NAMES[e] for e in row["emotions"] if e in _EMOTION_NAMES}:
                lesson, _ = blank_lesson(row["text"], [()])
                lesson.emotion[0, [EMOTIONS.index(emotion) for emotion in named]] = 1 / len(named)
                yield lesson


def _prose_causes(data: Path) -> Iterator[Lesson]:
    for name in ("causes/ghazi/train", "causes/gne/train"):
        for row in read_rows(data, name):
            if row["causes"]:
                lesson, tokens = blank_lesson(row["text"], [()])
                lesson.presence[0, CAUSE, 1] = 1
                lesson.inside[0, CAUSE] = covered(tokens, row["causes"][:1])
                yield lesson
