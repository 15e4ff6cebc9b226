import pytest

from feelwire.models.base import Question
from feelwire_workers.files.remembering import Remembering


class Echo:
    """Its verdicts are its questions."""

    name = "echo"
    asked = 0

    def judge(self, questions):
        self.asked += len(questions)
        return [(text, spans) for text, targets in questions for spans in targets]


@pytest.mark.parametrize(
    ("quick", "batches", "asked"),
    [
        pytest.param(False, [range(100)] * 5, 100, id="a slow model never judges twice"),
        pytest.param(True, [[*range(90), *range(10)]] * 5, 90, id="nor a quick one among repeats"),
        pytest.param(True, [[1]] * 5, 1, id="one post does not show that there are none"),
        pytest.param(True, [range(100)] * 60, 5100, id="a rest ends, and nothing is forgotten"),
    ],
)
def test_how_often_the_model_is_asked(quick, batches, asked):
    model = Echo()
    memory = Remembering(model, lambda: quick)
    for numbers in batches:
        questions = [Question(str(n), [((0, 1),), ()][: 1 + n % 2]) for n in numbers]
        assert memory.judge(questions) == Echo().judge(questions)
    assert model.asked == asked
