"""The whole training run: a teacher, its answers on unlabelled posts, and the student."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from random import Random

import numpy as np
import torch

from feelwire.models.accurate.heads import Heads
from feelwire.models.accurate.model import HEADS_FILE, NETWORK_FILE, VOCABULARY_FILE
from feelwire.models.accurate.runtime import Runtime
from feelwire.models.accurate.spelling import Speller
from feelwire.models.folder import write_folder
from feelwire.records import EMOTIONS
from feelwire.training.accurate import recipe
from feelwire.training.accurate.batches import Batch, by_length, collate, spell
from feelwire.training.accurate.export import export_heads, export_network
from feelwire.training.accurate.fitting import fit
from feelwire.training.accurate.lessons import Lesson
from feelwire.training.accurate.network import Network
from feelwire.training.accurate.pool import teaching_pool
from feelwire.training.accurate.pretrained import Spelling, new_student, new_teacher
from feelwire.training.accurate.sources import read_sources
from feelwire.training.accurate.teaching import taught_lessons, teach
from feelwire.training.progress import Progress, silent

Sources = Mapping[str, Sequence[Lesson]]


def train(data: Path, out: Path, checkpoints: Path, progress: Progress = silent) -> None:
    """Writes a model folder to `out`. Run again with the same `checkpoints`, it resumes."""
    torch.manual_seed(0)
    sources = read_sources(data)
    sources["taught"] = _taught(data, sources, checkpoints, progress)
    student, vocabulary = new_student()
    speller = Speller(vocabulary)
    fit(student, speller, sources, recipe.GROUNDING, checkpoints, progress)
    grounded = deepcopy(student)
    fit(student, speller, sources, recipe.DISTILLING, checkpoints, progress)
    for final, earlier in zip(student.parameters(), grounded.parameters(), strict=True):
        final.data.lerp_(earlier.data, recipe.GROUNDED_SHARE)
    write_folder(out, "accurate", recipe.NAME, model_files(student, vocabulary, sources))


def model_files(student: Network, vocabulary: Sequence[str], sources: Sources) -> dict[str, bytes]:
    return {
        NETWORK_FILE: export_network(student, _sample(sources, Speller(vocabulary))),
        VOCABULARY_FILE: "\n".join(vocabulary).encode(),
        HEADS_FILE: _calibrated(export_heads(student)).to_bytes(),
    }


def _taught(data: Path, sources: Sources, checkpoints: Path, progress: Progress) -> list[Lesson]:
    teacher, speller = new_teacher()
    fit(teacher, speller, sources, recipe.TEACHING, checkpoints, progress)
    network = export_network(teacher, _sample(sources, speller))
    runtime = Runtime(network, speller.start, speller.end, torch.get_num_threads())
    pool = teaching_pool(data)[: recipe.TAUGHT_POSTS]
    teach(runtime, speller, pool, checkpoints / "taught", progress)
    return list(taught_lessons(checkpoints / "taught", export_heads(teacher)))


def _sample(sources: Sources, speller: Spelling) -> list[Batch]:
    """Posts on which to measure the range of each layer's inputs."""
    lessons = Random(0).sample([*sources["labelled"], *sources["written"]], 200)
    groups = ([spell(lesson, "labelled", speller)] for lesson in lessons)
    return [collate(items) for items in by_length(groups, 500)]


def _calibrated(heads: Heads) -> Heads:
    polarity, emotion, presence = map(np.copy, heads)
    polarity[:, -1] += recipe.POLARITY_SHIFT
    emotion[EMOTIONS.index("none"), -1] += recipe.NO_EMOTION_SHIFT
    presence[:, -1] += recipe.PRESENCE_SHIFT
    return Heads(polarity / recipe.TEMPERATURE, emotion, presence)
