import csv
import io
import json
import subprocess
import sys
from datetime import UTC, datetime
from functools import partial

import pytest

from feelwire.models import load_model
from feelwire.records import Post
from feelwire_workers.files import judging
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
    [("text\nAcme", "in.csv", "being read"), ("id,blurb\n1,Acme", "old.csv", "--text-column")],
)
def test_a_refusal_leaves_files_as_they_were(tmp_path, content, output, cause):
    for name in ("in.csv", "old.csv"):
        (tmp_path / name).write_text(content)
    code, _, err = run(tmp_path / "in.csv", "-o", tmp_path / output)
    assert code != 0
    assert cause in " ".join(err.split())
    assert (tmp_path / output).read_text() == content


def test_a_pipe_is_answered_before_it_ends():
    with subprocess.Popen([*SCORE, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"Acme is here\n")
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["text"] == "Acme is here"
    assert process.returncode == 0


def test_several_processes_give_what_one_does(monkeypatch):
    now = datetime.now(UTC)
    texts = ["love it", "hate it", "it is Monday"]
    posts = [Post(source="file", id=str(n), text=texts[n % 3], created_at=now) for n in range(60)]
    batches = [posts[at : at + 5] for at in range(0, 60, 5)]
    load = partial(load_model, "fast")
    monkeypatch.setattr(judging, "ALONE_SECONDS", 1e-9)
    one, two = (b"".join(judging.judge_batches(batches, load, cores)) for cores in (1, 2))
    assert one == two
    assert [json.loads(line)["post_id"] for line in two.splitlines()] == [p.id for p in posts]


def test_rules_are_printed_without_a_token():
    printed = subprocess.check_output([*COMMAND, "rules", "--track", "Acme"], text=True)
    assert printed == '("acme" OR @acme OR #acme) lang:en\n'
