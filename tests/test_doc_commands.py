"""The manual's commands, in blocks and in the text, with live sources played on loopback."""

import csv
import gzip
import json
import re
import shlex
import shutil
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import msgspec
import pytest
from openpyxl import Workbook
from typer.main import get_command
from websockets.sync.server import serve

from benchmarks.pipeline.processes import Worker, run
from deploy.checks import tools
from deploy.local.services import free_port
from deploy.local.waiting import wait_until
from feelwire.training.labels import written_examples
from feelwire_workers.cli import app
from tests.learning.streams import chatter
from tests.sources.fake_x import TOKEN, FakeX
from tests.test_docs import ROOT, blocks, inline_code

POSTS = [("id", "text"), ("1", "Acme lost my parcel again"), ("2", "I love Acme")]
DAEMONS = ("ingest", "embed", "scorer")


def manuals_commands():
    """Each command line, with what the manual shows it to print."""
    found = dict.fromkeys(inline_code(), "")
    for block in blocks("sh"):
        code = re.sub(r" +# .*", "", block.values[0].strip())
        found |= dict.fromkeys(re.split(r"\n| && ", code), "")
    for block in blocks("console"):
        found |= re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block.values[0], re.M)
    return found


def starting(pattern):
    return [line for line in manuals_commands() if re.match(pattern, line)]


def is_only_a_name(arguments):
    """As in "`feelwire score` writes…", where the command cannot run without more."""
    return len(arguments) == 1 and arguments[0] in (
        "up",
        "ingest",
        "score",
        "eval",
        "train",
        "rules",
    )


def cannot_run_here(arguments):
    """These need the public data sets, or would listen beyond loopback."""
    return bool({"--paper", "--host"} & {*arguments}) or {"train", "--data"} <= {*arguments}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The files that the examples name, and a state folder with a learned version."""
    folder = tmp_path_factory.mktemp("examples")
    examples = written_examples()[::150]
    tables = {
        "posts": POSTS,
        "labelled": [("text", "target", "label"), *((e.text, e.target, e.label) for e in examples)],
        "chatter": [("text",), ("I love Acme",), *((sample.text,) for sample in chatter(500))],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    workbook = Workbook()
    for row in POSTS:
        workbook.active.append(row)
    workbook.save(folder / "survey.xlsx")
    (folder / "tweets.jsonl.gz").write_bytes(gzip.compress(json.dumps({"text": "Acme"}).encode()))
    (folder / "watchlist.toml").write_text('[[target]]\nname = "Acme"\n')
    public = folder / "DATA/polarity/airline/test.jsonl.gz"
    public.parent.mkdir(parents=True)
    public.write_bytes(gzip.compress(msgspec.json.Encoder().encode_lines(examples)))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert not run({}, "up", "--file", "chatter.csv", "--track", "Acme", "--once").returncode
        assert not run({}, "train", "labelled.csv", "--out", "my-model").returncode
    return folder


@pytest.fixture
def environment(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    x = FakeX(time.time)
    with serve(lambda connection: [*connection], "127.0.0.1", 0) as jetstream:
        Thread(target=jetstream.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{jetstream.socket.getsockname()[1]}"
        yield {
            "FEELWIRE_X_URL": x.url,
            "FEELWIRE_X_BEARER_TOKEN": TOKEN,
            "FEELWIRE_BLUESKY_URL": f"ws://{address}/subscribe",
            "FEELWIRE_BLUESKY_API_URL": f"http://{address}",
            "FEELWIRE_BOARD_PORT": str(free_port()),
        }
    x.stop()


@pytest.mark.parametrize("line", starting("feelwire "))
def test_a_feelwire_command(line, request):
    name, *flags = arguments = shlex.split(line)[1:]
    if is_only_a_name(arguments):
        assert name in get_command(app).commands
        return
    if cannot_run_here(arguments):
        assert get_command(app).commands[name].make_context(name, flags).params
        return
    environment = request.getfixturevalue("environment")
    if name in DAEMONS:
        environment |= request.getfixturevalue("server_environment")
    if name in (*DAEMONS, "board", "up") and "--once" not in flags:
        with Worker(Path("log"), environment, *arguments) as worker:
            if name == "board":
                worker.port = int(environment["FEELWIRE_BOARD_PORT"])
            wait_until(lambda: worker.get("/readyz"), "the workers")
            assert worker.stop() == 0
    else:
        if "--out" in flags:
            shutil.rmtree("my-model")
        result = run(environment, *arguments)
        assert result.returncode == 0, result.stderr
        assert result.stdout.startswith(manuals_commands()[line])


@pytest.mark.parametrize("code", blocks("csv"))
def test_a_labelled_file(code, tmp_path):
    (tmp_path / "labelled.csv").write_text(code)
    result = run({}, "eval", tmp_path / "labelled.csv", "--json")
    assert json.loads(result.stdout)["rows"] == code.count("\n") - 1


@pytest.mark.parametrize("line", starting("python -m "))
def test_a_script_exists_and_has_its_flags(line):
    """These take minutes, and most need the public data sets."""
    _, _, module, *arguments = shlex.split(line)
    assert find_spec(module)
    if flags := {argument for argument in arguments if argument.startswith("--")}:
        usage = tools.run(sys.executable, "-m", module, "--help", cwd=ROOT)
        assert flags <= {*usage.split()}


def test_other_tools_are_given_files_that_exist():
    lines = " ".join(starting("(cd|docker|helm|kubectl(?! exec)|python3|uv) "))
    paths = re.findall(r" ((?:deploy|tests)/[\w./-]+|\S+\.(?:py|toml|lock))\b", lines)
    assert paths
    assert not [path for path in paths if not (ROOT / path).exists()]
