"""Training on a tiny network. These tests need the `train` extra."""

# ruff: noqa: E402

import copy
from random import Random

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from feelwire.models.accurate import AccurateModel
from feelwire.models.accurate.heads import CAUSE
from feelwire.models.accurate.model import VOCABULARY_FILE
from feelwire.models.accurate.spelling import Speller
from feelwire.models.base import Question
from feelwire.models.folder import SHIPPED
from feelwire.training.accurate import fitting
from feelwire.training.accurate.augment import Augmenter, spliced
from feelwire.training.accurate.batches import collate, spell
from feelwire.training.accurate.export import export_heads
from feelwire.training.accurate.lessons import lessons_of
from feelwire.training.accurate.network import Encoder, Layer, Network
from feelwire.training.accurate.pipeline import model_files
from feelwire.training.accurate.teaching import taught_lessons, teach
from feelwire.training.datasets import Example
from feelwire.training.labels import written_examples
from feelwire.training.progress import silent

VOCABULARY = (SHIPPED / "accurate" / VOCABULARY_FILE).read_text(encoding="utf-8").split("\n")
SPELLER = Speller(VOCABULARY)
EXAMPLES = Random(0).sample(written_examples(), 200)
LESSONS = lessons_of(EXAMPLES)
SOURCES = {"labelled": LESSONS, "written": LESSONS}


@pytest.fixture
def network():
    torch.manual_seed(0)
    encoder = Encoder(torch.randn(len(VOCABULARY), 32), torch.randn(128, 32), [Layer(32, 2, 64)])
    return Network(encoder).eval()


def chosen(lesson, flags):
    return "".join(np.array(lesson.words)[flags > 0]).strip()


def test_renaming_and_splicing_keep_labels_on_their_words():
    text = "ugh, Blue Sky Air's app lost my seat"
    (lesson,) = lessons_of([Example(text, "", ((5, 17),), "negative", "anger", None, (24, 36))])
    renamed = Augmenter(LESSONS, Random(0)).renamed(lesson)
    name = chosen(renamed, renamed.mentioned[0])
    assert "".join(renamed.words) == f" ugh, {name} app lost my seat"
    assert name.endswith("'s")
    assert "Sky" not in name
    (joined,) = spliced([renamed, renamed], 1, Random(0))
    assert not (joined.mentioned[0] & joined.mentioned[1]).any()
    assert [chosen(joined, row[CAUSE]) for row in joined.inside] == ["lost my seat"] * 2


def test_the_exported_graph_answers_as_the_network_does(network, tmp_path):
    model = AccurateModel.from_files("tiny", model_files(network, VOCABULARY, SOURCES))
    pool = [Question(example.text, [example.spans, ()]) for example in EXAMPLES[:20]]
    teach(model.runtime, SPELLER, pool, tmp_path, silent)
    lessons = list(taught_lessons(tmp_path, export_heads(network)))
    assert len(lessons) == len(pool)
    for lesson in lessons:
        item = spell(lesson, "taught", SPELLER)
        outputs = network(*collate([item])[:4])
        first_word = outputs.inside.sigmoid()[:, :, 1:-1][:, :, item.origins == 0].mean(-1)
        assert lesson.inside[:, :, 0] == pytest.approx(first_word.detach().numpy(), abs=0.02)
        whole_post = outputs.polarity[1].softmax(-1).detach().numpy()
        assert lesson.polarity[1] == pytest.approx(whole_post, abs=0.005)


def test_an_interrupted_stage_ends_where_an_unbroken_one_does(network, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "ROUND", 40)
    stage = fitting.Stage("tiny", {"written": 120}, 1e-3, 500, renamed=0.5, twinned=0.5)
    start, interrupted, resumed = (copy.deepcopy(network) for _ in range(3))
    fitting.fit(network, SPELLER, SOURCES, stage, tmp_path / "a", silent)
    fitting.fit(interrupted, SPELLER, SOURCES, stage, tmp_path / "b", lambda _, steps: steps[:1])
    fitting.fit(resumed, SPELLER, SOURCES, stage, tmp_path / "b", silent)
    assert torch.equal(resumed.heads.weight, network.heads.weight)
    assert not torch.equal(start.heads.weight, network.heads.weight)
