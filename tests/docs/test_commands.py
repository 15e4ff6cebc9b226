"""The manual's `feelwire` commands, with live sources played on loopback."""

import csv
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread

import pytest
from openpyxl import Workbook
from typer.main import get_command
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from benchmarks.pipeline.processes import Worker, run
from deploy.local import services
from deploy.local.waiting import wait_until
from feelwire.training.labels import written_examples
from feelwire_workers.cli import app
from tests.docs.manual import (
    COMMANDS,
    MANUAL,
    ROOT,
    blocks,
    inline_code,
    output,
    take,
    with_programs,
)
from tests.learning.streams import chatter
from tests.sources.fake_x import TOKEN, FakeX
from tests.sources.support import skeet

POSTS = [("id", "text"), ("1", "Acme lost my parcel again"), ("2", "I love Acme")]
WORKER = "(ingest --|embed|scorer|board)"
WORKERS = take(f"feelwire {WORKER}")
(SERVERS,) = take("python3 deploy/local/services.py")
(KCAT,) = take("kcat ")
(X_TOKEN,) = take("export FEELWIRE_X_")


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
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert not run({}, "up", "--file", "chatter.csv", "--track", "Acme", "--once").returncode
        assert not run({}, "train", "labelled.csv", "--out", "my-model").returncode
    return folder


def exported(line):
    return dict(pair.split("=", 1) for pair in line.split()[1:])


def play_jetstream(connection):
    with suppress(ConnectionClosed):
        connection.send(json.dumps(skeet(1, "I love Acme", time.time(), langs=["en"])))
        connection.recv()


@pytest.fixture
def environment(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    x = FakeX(time.time)
    with serve(play_jetstream, "127.0.0.1", 0) as jetstream:
        Thread(target=jetstream.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{jetstream.socket.getsockname()[1]}"
        yield {
            "FEELWIRE_X_URL": x.url,
            **exported(X_TOKEN.replace("...", TOKEN)),
            "FEELWIRE_BLUESKY_URL": f"ws://{address}/subscribe",
            "FEELWIRE_BLUESKY_API_URL": f"http://{address}",
            "FEELWIRE_BOARD_PORT": str(services.free_port()),
        }
    x.stop()


@contextmanager
def running(line, environment):
    """The command as a worker that is ready, and that must stop cleanly afterwards."""
    name, *_ = arguments = shlex.split(line)[1:]
    with Worker(Path(f"{name}.log"), environment, *arguments) as worker:
        if name == "board":
            worker.port = int(environment["FEELWIRE_BOARD_PORT"])
        wait_until(lambda: worker.get("/readyz") or worker.process.poll() is not None, line)
        assert worker.process.poll() is None, worker.log.read_text()
        yield
        assert worker.stop() == 0


@contextmanager
def on_a_terminal(line, environment):
    """What the command prints there, until it is ended."""
    screen, terminal = os.openpty()
    command = ["bash", "-c", f"exec {line}"]
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=terminal) as process:
        os.close(terminal)
        try:
            with os.fdopen(screen) as lines:
                yield lines
        finally:
            process.terminate()


@pytest.mark.parametrize("line", take(rf"feelwire (?!.*--data )(?!{WORKER})"))
def test_a_feelwire_command(line, request):
    name, *flags = arguments = shlex.split(line)[1:]
    if is_only_a_name(arguments):
        assert name in get_command(app).commands
        return
    environment = request.getfixturevalue("environment")
    if name == "up" and "--once" not in flags:
        with running(line, environment):
            return
    if "--out" in flags:
        shutil.rmtree("my-model")
    assert output(run(environment, *arguments)).startswith(COMMANDS[line])


def test_the_workers_take_a_post_to_a_subscriber(environment):
    services.install()
    typed = with_programs(services.require("kcat"))
    with ExitStack() as stack:
        printed = stack.enter_context(on_a_terminal(SERVERS, typed))
        environment |= exported(next(printed))
        for line in WORKERS:
            stack.enter_context(running(line, environment))
        followed = stack.enter_context(on_a_terminal(KCAT, typed | environment))
        (opinion,) = json.loads(next(followed))["opinions"]
        assert (opinion["target"], opinion["polarity"]) == ("Acme", "positive")


@pytest.mark.parametrize("code", blocks("csv"))
def test_a_labelled_file(code, tmp_path):
    (tmp_path / "labelled.csv").write_text(code)
    result = run({}, "eval", tmp_path / "labelled.csv", "--json")
    assert json.loads(result.stdout)["rows"] == code.count("\n") - 1


def test_the_flags_that_are_named_exist():
    known = {"--scale"}  # Compose's
    for command in get_command(app).commands.values():
        known.update(*(parameter.opts for parameter in command.params))
    for script in (ROOT / "benchmarks").glob("*.py"):
        known.update(re.findall(r'add_argument\(\s*"(--[\w-]+)', script.read_text()))
    named = " ".join(code for code in inline_code(MANUAL) if code.startswith("--"))
    assert set() < set(re.findall(r"--[\w-]+", named)) <= known
