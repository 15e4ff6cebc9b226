import csv
import io
import json
import multiprocessing
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

import pytest

from feelwire import Analyzer
from feelwire.errors import InvalidInputError
from feelwire.models import load_model
from feelwire.records import Post
from feelwire.targets import Matcher
from feelwire_workers.files import judging, remembering
from feelwire_workers.files.writers import CSV_COLUMNS, encoder_of
from tests.sources.support import json_lines, v1

COMMAND = [sys.executable, "-m", "feelwire_workers"]
SCORE = [*COMMAND, "score", "--model", "fast", "--track", "Acme"]


def run(*arguments, text=""):
    done = subprocess.run([*SCORE, *map(str, arguments)], input=text.encode(), capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_every_row_that_mentions_a_target_is_answered():
    retweets = [v1(n, "RT", retweeted_status=v1(1, "Acme and Globex")) for n in (2, 3)]
    lines = [{"id": "a", "text": "Acme"}, "{oops", *retweets, v1(4, "Acme", lang="fr")]
    code, out, err = run("-", "--track", "Globex", text=json_lines(lines))
    opinions = [json.loads(line) for line in out.splitlines()]
    assert [(o["source"], o["post_id"], o["target"]) for o in opinions] == [
        ("file", "a", "Acme"),
        *(("x", post, target) for post in "23" for target in ("Acme", "Globex")),
    ]
    assert code == 0
    assert "standard input line 2: not valid JSON" in err
    assert "Scored 3 of 5 rows; skipped 1 in another language, 1 unreadable." in err


def test_csv_keeps_formulas_as_text_and_long_ids_whole(tmp_path):
    row = {"id": "1400000000000000001", "text": '=1+1;"Acme"\né'}
    assert run("-", "-o", tmp_path / "out.csv", text=json_lines([row]))[0] == 0
    (written,) = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert (written["post_id"], written["text"]) == ("'" + row["id"], "'" + row["text"])
    assert -1 <= float(written["score"]) <= 1


def test_a_table_shows_text_as_text():
    _, out, _ = run("-", "--format", "table", text="Acme [red]x \x1b[2J\n")
    assert "[red]x" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("content", "output", "cause"),
    [
        ("text\nAcme", "in.csv", "being read"),
        ("id,blurb\n1,Acme", "old.csv", "--text-column"),
        ("text\nAcme", "old.tsv", "ends in .csv"),
        ("text\nAcme", "old.csv.gz", "gzip"),
    ],
)
def test_a_refusal_leaves_files_as_they_were(tmp_path, content, output, cause):
    for name in ("in.csv", output):
        (tmp_path / name).write_text(content)
    code, _, err = run(tmp_path / "in.csv", "-o", tmp_path / output)
    assert code != 0
    assert cause in " ".join(err.split())
    assert (tmp_path / output).read_text() == content


def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    (path := tmp_path / "in.csv").write_text("text\nAcme")
    with path.open() as posts:
        done = subprocess.run([*SCORE, "-", "-o", path], stdin=posts, capture_output=True)
    assert b"being read" in done.stderr
    assert path.read_text() == "text\nAcme"


def test_a_file_is_not_fed_its_own_answers(tmp_path):
    (path := tmp_path / "in.csv").write_text("text\nAcme")
    with path.open("a") as end:
        done = subprocess.run([*SCORE, path], stdout=end, stderr=subprocess.PIPE)
    assert b"being read" in done.stderr
    assert path.read_text() == "text\nAcme"


def test_an_output_of_a_dash_is_standard_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert json.loads(run("-", "-o", "-", text="Acme")[1])["text"] == "Acme"
    assert not list(tmp_path.iterdir())


def test_names_joined_by_a_comma_are_pointed_out():
    assert "repeat --track" in run("-", "--track", "Plum,Globex", text="Acme")[2]


def test_a_process_that_cannot_start_is_no_failure_to_write(tmp_path):
    (path := tmp_path / "in.txt").write_text("Acme\n" * 3000)
    few_files = (
        "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16));"
        "from feelwire_workers.files import judging; judging.ALONE_SECONDS = 1e-9;"
        "from feelwire_workers.cli import main; main()"
    )
    command = [sys.executable, "-c", few_files, *SCORE[len(COMMAND) :], path, "--threads", "9"]
    (line,) = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert line.startswith("feelwire: cannot start a scoring process: Too many open files")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("flags", [[], ["-o", "/dev/full"]])
def test_a_full_disk_is_one_line_of_error(flags):
    with Path("/dev/full").open("wb") as full:
        command = [*SCORE, "-", *flags]
        done = subprocess.run(command, input=b"Acme", stdout=full, stderr=subprocess.PIPE)
    (line,) = done.stderr.decode().splitlines()
    assert done.returncode == 1
    assert line.startswith("feelwire: cannot write")


def test_a_reader_that_leaves_gets_no_error():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*SCORE, "-"], **pipes) as process:
        process.stdout.close()
        assert process.communicate(b"Acme")[1] == b""


def test_a_pipe_is_answered_before_it_ends():
    with subprocess.Popen([*SCORE, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"Acme is here\n")
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["text"] == "Acme is here"
    assert process.returncode == 0


@pytest.mark.parametrize(("kind", "cores"), [("jsonl", 1), ("jsonl", 2), ("csv", 2)])
def test_repeated_texts_and_several_processes_give_what_the_library_does(monkeypatch, kind, cores):
    now, draw = datetime.now(UTC), Random(0)
    texts = ["love Acme, hate Globex", "hate Acme", "Acme is here", "Globex is great", "Acme :("]
    find = Matcher(["Acme", "Globex"]).find
    posts = [
        Post(source="file", id=str(n), text=text, created_at=now, matches=find(text))
        for n, text in enumerate(draw.choices(texts, k=60))
    ]
    batches = [posts[at : at + 3] for at in range(0, 60, 3)]
    monkeypatch.setattr(judging, "ALONE_SECONDS", 1e-9)
    monkeypatch.setattr(remembering, "_REMEMBERED", 3)
    encode = encoder_of(kind)
    judged = judging.judge_batches(batches, partial(load_model, "fast"), encode, cores)
    expected = Analyzer("fast").analyze_many(posts, ["Acme", "Globex"])
    assert b"".join(judged) == encode(chain.from_iterable(expected))


def test_a_slow_models_batches_are_shared_in_parts_and_start_only_the_helpers_needed(monkeypatch):
    now = datetime.now(UTC)
    posts = [Post(source="file", id=str(n), text=f"Acme {n}", created_at=now) for n in range(10)]
    monkeypatch.setattr(judging, "ALONE_SECONDS", 1e-9)
    monkeypatch.setattr(judging, "_QUICK_SECONDS", 0)
    monkeypatch.setattr(judging, "BATCH_SIZE", 4)
    judged = judging.judge_batches([posts], partial(load_model, "fast"), encoder_of("jsonl"), 16)
    with closing(judged):
        parts = [next(judged).splitlines() for _ in range(3)]
        assert len(multiprocessing.active_children()) == 2
    ids = [[json.loads(line)["post_id"] for line in part] for part in parts]
    assert ids == [list("0123"), list("4567"), list("89")]


def test_what_was_read_before_a_file_failed_is_answered(monkeypatch):
    def batches():
        for number in range(9):
            yield [Post(source="file", id=str(number), text="Acme", created_at=datetime.now(UTC))]
        raise InvalidInputError("the file is cut")

    monkeypatch.setattr(judging, "ALONE_SECONDS", 1e-9)
    judged = judging.judge_batches(batches(), partial(load_model, "fast"), encoder_of("jsonl"), 3)
    assert [json.loads(next(judged))["post_id"] for _ in range(9)] == list("012345678")
    with pytest.raises(InvalidInputError, match="cut"):
        next(judged)


def test_each_csv_column_holds_the_field_of_its_name():
    text = "So angry at Acme for losing my bag again"
    post = json_lines([{"id": "a", "text": text, "date": "2027-01-05"}])
    opinion = json.loads(run("-", text=post)[1])
    (row,) = csv.DictReader(io.StringIO(run("-", "--format", "csv", text=post)[1][1:]))
    opinion |= {phrase: opinion[phrase]["text"] for phrase in ("cue", "cause")}
    assert row == {column: str(opinion[column]) for column in CSV_COLUMNS}


def test_rules_are_printed_without_a_token():
    printed = subprocess.check_output([*COMMAND, "rules", "--track", "Acme"], text=True)
    assert printed == '("acme" OR @acme OR #acme) lang:en\n'
