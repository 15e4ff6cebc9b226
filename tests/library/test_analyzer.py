import resource
from itertools import count, islice

import msgspec
import numpy as np
import pytest

import feelwire
from feelwire.models import model_folder
from feelwire.models.folder import read_folder, write_folder


@pytest.fixture(scope="module", params=["fast", "accurate"])
def analyzer(request):
    return feelwire.Analyzer(model=request.param)


def test_an_opinion_is_the_documented_record(analyzer):
    text = "😍 I love Acme, the new bikes are wonderful"
    (opinion,) = analyzer.analyze(text, targets=["ACME", "Globex"])
    record = msgspec.to_builtins(opinion)
    assert (record["schema"], record["text"], record["target"]) == (1, text, "ACME")
    assert (opinion.polarity, opinion.emotion) == ("positive", "joy")
    assert [text[start:end] for start, end in opinion.mentions] == ["Acme"]
    assert 0 < opinion.score <= opinion.confidence <= 1
    assert text[opinion.cue.start : opinion.cue.end] == opinion.cue.text == "love"
    assert opinion.model.endswith("+vectors-0")


def test_no_mention_no_opinion_and_no_targets_the_whole_post(analyzer):
    assert analyzer.analyze("What a horrible day", targets=["Acme"]) == []
    assert analyzer.analyze("", targets=["Acme"]) == analyzer.analyze(" ") == []
    (whole,) = analyzer.analyze("I hate this, it is horrible")
    assert (whole.target, whole.mentions, whole.polarity) == (None, (), "negative")


def test_many_is_lazy_and_agrees_with_one_at_a_time(analyzer):
    texts = (f"Acme {'was late again ' * (n % 4)}but Globex is fine {n}" for n in count())
    for opinions in islice(analyzer.analyze_many(texts, ["Acme", "Globex"]), 8):
        assert opinions == [analyzer.analyze(o.text, o.target)[0] for o in opinions]


def test_spans_stand_in_for_matching(analyzer):
    text = "I hate Acme so much"
    assert analyzer.analyze(text, spans={"Acme": [(7, 11)]}) == analyzer.analyze(text, ["Acme"])


def test_spans_from_numpy_give_a_record_that_can_be_written(analyzer):
    (opinion,) = analyzer.analyze("I hate Acme", spans={"Acme": np.array([[7, 11]])})
    assert b'"mentions":[[7,11]]' in msgspec.json.encode(opinion)


def test_strings_from_numpy_give_a_record_that_can_be_written(analyzer):
    (opinions,) = analyzer.analyze_many(np.array(["I hate Numco"]), np.array(["Numco"]))
    opinions += analyzer.analyze(np.str_("I hate Numco"), spans={np.str_("Numco"): [(7, 12)]})
    assert msgspec.json.encode(opinions).count(b'"text":"I hate Numco","target":"Numco"') == 2


def test_a_name_inside_text_without_spaces_is_judged(analyzer):
    (opinion,) = analyzer.analyze("I hate my 新梅花手机, it is awful", ["梅花"])
    assert (opinion.mentions, opinion.polarity) == (((11, 13),), "negative")


def test_a_missing_text_is_named_once_those_before_it_are_answered(analyzer):
    answers = analyzer.analyze_many([*["none"] * 600, "Acme", float("nan")], ["Acme"])
    assert [len(opinions) for opinions in islice(answers, 601)] == [0] * 600 + [1]
    with pytest.raises(feelwire.InvalidInputError, match=r"index 601: .* not nan"):
        next(answers)


class Table(list):
    """Like a DataFrame, it yields the names of its columns."""

    columns = ("text",)


@pytest.mark.parametrize("aliases", ["Plum", ["Plum"], {"Plum"}, np.array(["Plum", "Pear"])])
def test_a_targets_terms_may_be_a_list_or_one_name(analyzer, aliases):
    (opinion,) = analyzer.analyze("I'm with Plum, m", [feelwire.Target("Acme", aliases=aliases)])
    assert opinion.mentions == ((9, 13),)


def test_half_an_emoji_is_tolerated(analyzer):
    (opinion,) = analyzer.analyze("\ud83d I hate Acme", ["Acme"])
    assert opinion.mentions == ((9, 13),)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda a: a.analyze(None, ["Acme"]), "must be a string"),
        (lambda a: a.analyze("x" * 25_001, ["Acme"]), "25,000"),
        (lambda a: a.analyze("Acme", [" "]), "empty"),
        (lambda a: a.analyze("Acme", spans={"Acme": [(2, 9)]}), "4 characters"),
        (lambda a: a.analyze("Acme", spans={"Acme": (0, 4)}), "spans must be like"),
        (lambda a: a.analyze("Acme", spans=[(0, 4)]), "spans must be like"),
        (lambda a: a.analyze("Acme", ["Acme", float("nan")]), "not nan"),
        (lambda a: a.analyze("Acme", [["Acme"]]), "must be a name"),
        (lambda a: a.analyze_many("Acme"), "several texts"),
        (lambda a: a.analyze_many(Table(["text"])), "one column"),
        (lambda a: a.analyze("Acme", [feelwire.Target(3)]), "not 3"),
        (lambda a: a.analyze("Acme", [feelwire.Target("Acme", aliases=[None])]), "not None"),
        (lambda a: a.analyze("Acme", [feelwire.Target("Acme", exclude=float("nan"))]), "not nan"),
    ],
)
def test_bad_input_is_named(analyzer, call, cause):
    with pytest.raises(feelwire.InvalidInputError, match=cause):
        call(analyzer)


def test_a_missing_damaged_or_newer_model_is_refused(tmp_path):
    with pytest.raises(feelwire.ModelError, match="no model"):
        feelwire.Analyzer("quick")
    with pytest.raises(feelwire.ModelError, match=r"not \['Acme'\]"):
        feelwire.Analyzer(["Acme"])
    with pytest.raises(feelwire.ModelError, match="not a whole model folder"):
        feelwire.Analyzer(tmp_path)
    _, files = read_folder(model_folder("fast"))
    write_folder(tmp_path, "fast", "mine", files)
    assert feelwire.Analyzer(tmp_path).model.name.startswith("mine")
    (tmp_path / next(iter(files))).write_bytes(b"cut")
    with pytest.raises(feelwire.ModelError, match="damaged"):
        feelwire.Analyzer(tmp_path)
    (tmp_path / "model.json").write_text('{"format": 2}')
    with pytest.raises(feelwire.ModelError, match="upgrade"):
        feelwire.Analyzer(tmp_path)


def test_a_model_that_does_not_fit_on_the_disk_leaves_the_earlier_one(tmp_path):
    write_folder(tmp_path, "fast", "old", {"a": b"old"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(feelwire.ModelError, match="cannot write"):
            write_folder(tmp_path, "fast", "new", {"a": b"new", "b": bytes(20_000)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_folder(tmp_path)[1] == {"a": b"old"}
    assert {path.name for path in tmp_path.iterdir()} == {"a", "model.json"}
