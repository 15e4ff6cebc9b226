import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feelwire import Analyzer, ModelError
from feelwire.models import model_folder
from feelwire.models.base import Question
from feelwire.models.fast import FastModel
from feelwire.models.fast.contexts import contexts_of
from feelwire.models.fast.cues import choose_cues
from feelwire.records import EMOTIONS
from feelwire.vectors import WordVectors

PIECES = (
    "Pexo|I|love|hate|not|happy|can't|wait|fed|up|because|the|delay|,|.|\n|😡|\u200b|#sobad|but"
)
POSTS = st.lists(st.sampled_from(PIECES.split("|")), max_size=12).map(" ".join)


@pytest.fixture(scope="module")
def analyzer(model):
    return Analyzer(model)


@st.composite
def questions(draw):
    text = draw(POSTS | st.text(max_size=8))
    edges = st.lists(st.integers(0, len(text)), unique=True, max_size=4).map(sorted)
    spans = edges.map(lambda at: list(zip(at[::2], at[1::2], strict=False)))
    return Question(text, draw(st.lists(spans, max_size=3)))


@pytest.mark.parametrize(
    ("text", "polarity"),
    [
        ("Pexo makes the best coffee", "positive"),
        ("Pexo was rude and useless", "negative"),
        ("Pexo will publish its results on Tuesday", "neutral"),
        ("I don’t like Pexo", "negative"),
        ("Pexo🤬", "negative"),
        ("Pexo #worstcompany", "negative"),
        ("Pexo is 𝐡𝐨𝐫𝐫𝐢𝐛𝐥𝐞", "negative"),
        ("It rained all week. " * 900 + "Pexo was rude and useless", "negative"),
    ],
    ids=lambda value: value[-30:],
)
def test_polarity(analyzer, text, polarity):
    assert analyzer.analyze(text, ["Pexo"])[0].polarity == polarity


def test_each_target_gets_its_own_polarity_emotion_and_cause(analyzer):
    text = "😤 Furious with Pexo for cancelling my order twice. I love Kovari"
    pexo, kovari = analyzer.analyze(text, ["Pexo", "Kovari"])
    assert (pexo.polarity, pexo.emotion, pexo.cue.text) == ("negative", "anger", "Furious")
    assert pexo.cause.text == "cancelling my order twice"
    assert (kovari.polarity, kovari.emotion, kovari.cue.text) == ("positive", "joy", "love")


@pytest.mark.parametrize("name", ["Love", "Worst Buy", "Not Sad But Angry", "Yahoo!"])
def test_a_new_name_carries_no_verdict(analyzer, name):
    def verdict(target):
        (found,) = analyzer.analyze(f"{target} opens at nine, so I went to {target}", [target])
        return found.polarity, found.emotion, found.cue, pytest.approx(found.score, abs=0.002)

    assert verdict(name) == verdict("Pexo")


@pytest.mark.parametrize(
    ("text", "cue", "emotion"),
    [
        ("Happy birthday to you", None, None),
        ("happy Mother's Day all", None, None),
        ("home with an upset stomach", None, None),
        ("Sad to say it shuts at five", None, None),
        ("I'm afraid that the shop is shut", None, None),
        ("as far as I'm concerned it is done", None, None),
        ("it looks like rain, so wait here", None, None),
        ("not worried at all", None, None),
        ("I'm afraid that they will close it", "afraid", "fear"),
        ("so happy with it", "happy", "joy"),
        ("I am not very happy", "not very happy", "sadness"),
        ("I can’t wait", "can’t wait", "joy"),
        ("fed up with it", "fed up", "anger"),
        ("sad, and then worried and scared", "worried", "fear"),
    ],
)
def test_only_a_word_that_states_a_feeling_is_a_cue(model, text, cue, emotion):
    contexts = contexts_of(model.reader.read([text]), [Question(text, [()])])
    (found,) = choose_cues(contexts, [EMOTIONS])
    words = found and text[contexts.starts[found.first] : contexts.ends[found.last]]
    assert (words, found and found.emotion) == (cue, emotion)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(questions(), max_size=4))
def test_verdicts_are_sound_and_do_not_depend_on_the_batch(model, batch):
    alone = [Question(text, [spans]) for text, targets in batch for spans in targets]
    verdicts = model.judge(batch)
    for question, verdict, chances in zip(alone, verdicts, model.chances(batch), strict=True):
        (same,) = model.judge([question])
        assert (verdict.emotion, verdict.cue, verdict.cause) == (same.emotion, same.cue, same.cause)
        assert [same.negative, same.neutral, same.positive] == pytest.approx(chances, abs=1e-4)
        assert sum(chances) == pytest.approx(1, abs=1e-5)
        assert (verdict.emotion == "none") == (chances.argmax() == 1)
        spans = sorted(span for span in (verdict.cue, verdict.cause) if span)
        assert all(0 <= start < end <= len(question.text) for start, end in spans)
        assert len(spans) < 2 or spans[0][1] <= spans[1][0], "the cause swallowed the cue"


def test_thousands_of_targets_in_one_post_keep_their_order(model):
    text, targets = "I love Pexo. I hate Kovari", [[(7, 11)], [(20, 26)]] * 700
    assert model.chances([Question(text, targets)]).argmax(axis=1).tolist() == [2, 0] * 700


def test_a_word_in_later_vectors_reaches_the_model(model):
    old, row = model.vectors, model.vectors.rows["dreadful"]
    tables = (np.vstack([table, table[row]]) for table in (old.skipgram, old.sentiment))
    later = model.with_vectors(WordVectors((*old.words, "glorpy"), *tables, version=3))
    before, after = (Analyzer(m).analyze("Pexo is glorpy", ["Pexo"])[0] for m in (model, later))
    assert (before.polarity, after.polarity) == ("neutral", "negative")
    assert after.model == f"{model.base_name}+vectors-3"


def test_unfitting_vectors_and_missing_files_are_refused(model):
    with pytest.raises(ModelError, match="dimensions"):
        model.with_vectors(replace(model.vectors, sentiment=model.vectors.sentiment[:, :9]))
    with pytest.raises(ModelError, match="lacks heads"):
        FastModel.from_files("mine", {})


def test_the_shipped_model_is_small_and_serves_on_numpy_alone():
    assert sum(path.stat().st_size for path in model_folder("fast").iterdir()) < 15_000_000
    script = (
        "import feelwire, sys; feelwire.Analyzer('fast').analyze('hate it'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in loaded
    assert not {"gensim", "sklearn", "scipy", "onnxruntime", "feelwire.training"} & set(loaded)
