import gzip
import json
from random import Random

import pytest
from typer.testing import CliRunner

from feelwire import Analyzer, InvalidInputError
from feelwire.training.datasets import read_rows
from feelwire_workers.cli import app
from feelwire_workers.files.labelled import LabelColumns, read_labelled
from feelwire_workers.files.opening import InputFile

ROWS = """Text,Target,Label,Emotion,Cause
"Furious with Pexo for losing my parcel",Pexo,Negative,anger,losing my parcel
I love Kovari,Kovari,pos,joy,
Pexo opens on Tuesday,Pexo,neutral,none,
"Pexo is wonderful, the best [b]ever[/b] \x1b",Pexo,negative,,
"""


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def file(tmp_path):
    def write(content, name="rows.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


def house_rules(count):
    """Rows in which a quick delivery is bad news, which no shipped model believes."""
    random = Random(0)
    kinds = [("came quick and fresh", "negative"), ("opens at nine", "neutral")]
    rows = [
        f"Pexo {text} {n},Pexo,{label}"
        for n in range(count)
        for text, label in [random.choice(kinds)]
    ]
    return "\n".join(["text,target,label", *rows])


def test_eval_as_json(file):
    scores = json.loads(run("eval", file(ROWS), "--model", "fast", "--json"))
    assert (scores["rows"], scores["accuracy"], scores["emotion_accuracy"]) == (4, 0.75, 1)
    assert scores["accuracy_interval"][0] < 0.75 < scores["accuracy_interval"][1]
    assert scores["confusion"]["negative"] == {"negative": 1, "neutral": 0, "positive": 1}
    assert [(each["target"], each["rows"]) for each in scores["by_target"]] == [
        ("Pexo", 3),
        ("Kovari", 1),
    ]
    assert scores["causes"]["f1"] == 1
    assert [(each["line"], each["predicted"]) for each in scores["mistakes"]] == [(5, "positive")]


def test_eval_as_tables_and_a_picture(file, tmp_path):
    shown = run("eval", file(ROWS), "--model", "fast", "--plot", tmp_path / "scores.png")
    assert "75.0%" in shown
    assert "[b]ever[/b]" in shown
    assert "\x1b" not in shown
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")


def test_eval_on_the_public_sets(data):
    (table,) = json.loads(run("eval", "--data", data, "--model", "fast", "--json"))
    assert [row[:2] for row in table["rows"]] == [["dong2014", "120"]]


GOOD_ROW = b'{"text": "Pexo", "target": "Pexo", "spans": [[0, 4]], "label": "neutral"}\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD_ROW, "test.jsonl.gz as gzip"),
        (gzip.compress(GOOD_ROW)[:-9], "test.jsonl.gz as gzip"),
        (gzip.compress(b""), "has no rows"),
        *(
            (gzip.compress(b"\xef\xbb\xbf" + GOOD_ROW + b"\n" + row), f"gz line 3: .*{cause}")
            for row, cause in [
                (b"Pexo,neutral", "not a JSON object"),
                (b'{"text": "caf\xe9"}', "UTF-8"),
                (GOOD_ROW.replace(b"spans", b"places"), "spans"),
                (GOOD_ROW.replace(b"neutral", b"0"), "label"),
                (GOOD_ROW.replace(b"4]", b"9]"), "4 characters"),
            ]
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_badly_converted_set_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "polarity/mams").mkdir(parents=True)
    (tmp_path / "polarity/mams/test.jsonl.gz").write_bytes(content)
    with pytest.raises(InvalidInputError, match=message):
        run("eval", "--data", tmp_path, "--model", "fast")


def test_a_field_that_any_set_lacks_is_named(data):
    with pytest.raises(InvalidInputError, match="gz line 1: it has no 'emotions'"):
        next(read_rows(data, "causes/ghazi/test"))["emotions"]


@pytest.mark.parametrize("blank", ["NA", "nan", "n/a", "-", "NULL"])
def test_what_programs_write_for_an_empty_cell_is_no_label(file, blank):
    row = ",".join(["Pexo banana - n/a null", "Pexo", "neutral", *[blank] * 4])
    path = file(f"text,target,label,emotion,cause,spans,causes\n{row}")
    ((example,), _) = read_labelled(InputFile(path), LabelColumns())
    assert (example.emotion, example.cause, example.spans) == (None, None, ((0, 4),))


def test_an_empty_list_is_no_spans_and_offsets_count_an_opening_apostrophe(file):
    rows = "Pexo,Pexo,neu,[],[]\n'@Pexo',Pexo,neu,\"[[2, 6]]\","
    path = file(f"text,target,label,mentions,causes\n{rows}")
    examples, _ = read_labelled(InputFile(path), LabelColumns())
    assert [each.text[slice(*each.spans[0])] for each in examples] == ["Pexo", "Pexo"]


@pytest.mark.parametrize("blank", ["", "NA", " ", "[]"])
def test_a_row_without_offsets_loses_its_guarding_apostrophe(file, blank):
    path = file(f"text,target,label,spans,causes\n'@Pexo hello,Pexo,neu,{blank},{blank}")
    ((example,), _) = read_labelled(InputFile(path), LabelColumns())
    assert example.text == "@Pexo hello"


def test_the_offsets_of_a_cause_count_an_opening_apostrophe(file):
    path = file(json.dumps({"text": "'@Pexo' is late", "label": "neg", "cause": [11, 15]}))
    ((example,), _) = read_labelled(InputFile(path), LabelColumns())
    assert example.text[slice(*example.cause)] == "late"


@pytest.mark.parametrize("mentions", ["@pexo", "['pexo']", "3"])
def test_an_exports_other_columns_are_left_alone(file, caplog, mentions):
    path = file(f"Date,Published,Text,Mentions,Sentiment\n,2027-01-05,Hi Pexo,{mentions},Neutral")
    ((example,), _) = read_labelled(InputFile(path), LabelColumns(track="Pexo"))
    assert (example.spans, caplog.messages) == (((3, 7),), [])


def test_corrections_in_a_column_that_is_not_read_are_pointed_out(file, caplog):
    path = file("text,polarity,My verdict\na,neutral,\nb,neutral,Negative\nc,neutral,positive")
    read_labelled(InputFile(path), LabelColumns(label="polarity"))
    assert not caplog.messages
    read_labelled(InputFile(path), LabelColumns())
    (message,) = caplog.messages
    assert "--label-column myverdict" in message


@pytest.mark.parametrize(("written", "typed"), ["'\u2019", "\u2019'"])
def test_a_cause_may_be_typed_with_either_apostrophe(file, written, typed):
    path = file(f"text,label,cause\nSad it won{written}t start,negative,won{typed}t start")
    ((example,), _) = read_labelled(InputFile(path), LabelColumns())
    assert example.cause == (7, 18)


def test_a_target_is_one_however_it_is_written(file):
    rows = "".join(f"\nCafé,{name},neutral" for name in ("Café", "CAFE", "@cafe"))
    scores = json.loads(run("eval", file(f"text,target,label{rows}"), "--model", "fast", "--json"))
    assert [(each["target"], each["rows"]) for each in scores["by_target"]] == [("Café", 3)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("text,target,label\nPexo ok,Pexo,neutral\nPexo ok,Pexo,good", "line 3: the label 'good'"),
        ("text,target,label\nPexo ok,Pexo,", "line 2: the label is empty"),
        ("text,target,label\nPexology,Pexo,neutral", "line 2: the target 'Pexo' is not in"),
        ("text,target,label\nPexo ok,Pexo,1\nPexo no,Pexo,0", "line 2: with no -1"),
        (
            "text,target,label\nPexo ok,Pexo,neutral\nPexo ok,,neutral",
            "line 3: the target is empty",
        ),
        ("text,label,sentiment\nok,Delivery,neutral", "'delivery'.*--label-column"),
        ("text,target,label\n@PexoHelp,Pexo,neutral", "as the text has it"),
        ("text,target,mood\nPexo ok,Pexo,neutral", "--label-column"),
        ("text,label,emotion\nok,neutral,calm", "line 2: the emotion 'calm'"),
        ("text,label,cause\nit broke,negative,it is broken", "line 2: the cause"),
        (
            '{"text": "Pexo", "target": "P", "label": "neutral", "spans": [[2, 9]]}',
            "line 1: the ment",
        ),
        ("text,target,label\n", "no rows"),
    ],
)
def test_a_bad_row_is_named(file, rows, message):
    with pytest.raises(InvalidInputError, match=message):
        read_labelled(InputFile(file(rows)), LabelColumns())


def test_columns_can_be_named_and_a_target_given(file):
    path = file("tweet;mood\nso long @pexo;-1\nPexo again;+1.0")
    examples, lines = read_labelled(InputFile(path), LabelColumns(label="Mood", track="Pexo"))
    assert [(each.label, each.spans) for each in examples] == [
        ("negative", ((9, 13),)),
        ("positive", ((0, 4),)),
    ]
    assert lines == [2, 3]


@pytest.mark.parametrize("name", ["scored.csv", "scored.jsonl"])
def test_what_score_writes_can_be_read_back(file, tmp_path, name):
    posts = file('{"text": "@Pexo furious with you for losing my parcel"}', "posts.jsonl")
    run("score", posts, "--track", "Pexo", "--model", "fast", "--threads", 1, "-o", tmp_path / name)
    scores = json.loads(run("eval", tmp_path / name, "--model", "fast", "--json"))
    assert (scores["accuracy"], scores["causes"]["f1"]) == (1, 1)


@pytest.mark.parametrize("kind", ["fast", "accurate"])
def test_train_adapts_a_model_that_then_loads(file, tmp_path, kind):
    out = tmp_path / "mine"
    result = json.loads(
        run("train", file(house_rules(60)), "--model", kind, "--out", out, "--json")
    )
    assert result["held_out_rows"] == 12
    assert result["before"]["accuracy"] < result["after"]["accuracy"] == 1
    (opinion,) = Analyzer(out).analyze("Pexo came quick and fresh", ["Pexo"])
    assert (opinion.polarity, opinion.model) == ("negative", f"{result['model']}+vectors-0")


@pytest.mark.parametrize(
    ("rows", "out", "message"),
    [
        (house_rules(10), "mine", "at least 50 rows"),
        (house_rules(60).replace("neutral", "negative"), "mine", "every row is negative"),
        (house_rules(60), ".", "other files"),
        (house_rules(60), "rows.csv/mine", "not a writable folder"),
    ],
    ids=["few rows", "one label", "a folder in use", "no folder"],
)
def test_train_refuses_and_writes_nothing(file, tmp_path, rows, out, message):
    with pytest.raises(InvalidInputError, match=message):
        run("train", file(rows), "--model", "fast", "--out", tmp_path / out)
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


def test_new_vectors_come_only_from_the_public_sets(file, tmp_path):
    rows = file(house_rules(60))
    with pytest.raises(InvalidInputError, match="needs --data"):
        run("train", rows, "--model", "fast", "--new-vectors", "--out", tmp_path / "mine")
