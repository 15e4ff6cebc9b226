from types import SimpleNamespace

import pytest

from feelwire.models.base import Question
from feelwire_workers.files import remembering


class Echo:
    """Its verdicts are its questions, and each batch takes `seconds`."""

    name = "echo"

    def __init__(self, seconds):
        self.seconds, self.now, self.asked = seconds, 0.0, 0

    def judge(self, questions):
        self.now += self.seconds
        self.asked += len(questions)
        return [(text, spans) for text, targets in questions for spans in targets]


def asked_of(monkeypatch, seconds, batches):
    model = Echo(seconds)
    monkeypatch.setattr(remembering, "time", SimpleNamespace(monotonic=lambda: model.now))
    memory = remembering.Remembering(model)
    for numbers in batches:
        questions = [Question(str(n), [((0, 1),), ()][: 1 + n % 2]) for n in numbers]
        assert memory.judge(questions) == Echo(0).judge(questions)
    return model.asked


@pytest.mark.parametrize(
    ("seconds", "batches", "asked"),
    [
        pytest.param(1, [range(100)] * 5, 100, id="a slow model never judges twice"),
        pytest.param(0.01, [[*range(90), *range(10)]] * 5, 90, id="nor a fast one among repeats"),
        pytest.param(0.01, [[1]] * 5, 1, id="one post does not show that there are none"),
        pytest.param(0.2, [range(100)] * 5, 200, id="a rest ends, and nothing is forgotten"),
    ],
)
def test_how_often_the_model_is_asked(monkeypatch, seconds, batches, asked):
    assert asked_of(monkeypatch, seconds, batches) == asked
