"""Every `feelwire` command in the manual's examples runs, with live sources on loopback."""

import csv
import gzip
import json
import shlex
import time

import pytest
from openpyxl import Workbook
from typer.main import get_command

from benchmarks.pipeline.processes import Worker, run
from deploy.local.services import free_port
from deploy.local.waiting import wait_until
from feelwire.training.labels import written_examples
from feelwire_workers.cli import app
from tests.sources.fake_x import TOKEN, FakeX
from tests.test_docs import blocks

POSTS = [("id", "text"), ("1", "Acme lost my parcel again"), ("2", "I love Acme")]


def commands():
    lines = [
        line.removeprefix("$ ")
        for block in blocks("sh", "console")
        for line in block.values[0].replace("\\\n", " ").replace("&& ", "\n").splitlines()
    ]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("feelwire ")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the examples name, and a state folder."""
    folder = tmp_path_factory.mktemp("examples")
    labelled = [(e.text, e.target, e.label) for e in written_examples()[::40]]
    for name, rows in (("posts", POSTS), ("labelled", [("text", "target", "label"), *labelled])):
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
        assert not run({}, "up", "--file", "posts.csv", "--track", "Acme", "--once").returncode
        yield folder


@pytest.fixture
def environment():
    x = FakeX(time.time)
    yield {
        "FEELWIRE_X_URL": x.url,
        "FEELWIRE_X_BEARER_TOKEN": TOKEN,
        "FEELWIRE_BLUESKY_URL": f"ws://127.0.0.1:{free_port()}/subscribe",
        "FEELWIRE_BOARD_PORT": "0",
    }
    x.stop()


@pytest.mark.parametrize("arguments", commands(), ids=" ".join)
def test_a_command(arguments, folder, environment):
    name, *flags = arguments
    if "--data" in flags or "--host" in flags:
        # These need the public data sets, or would listen beyond loopback: check their flags.
        assert get_command(app).commands[name].make_context(name, flags).params
    elif name == "up" and "--once" not in flags:
        with Worker(folder / "up.log", environment, *arguments) as worker:
            wait_until(lambda: worker.get("/readyz"), "the workers")
            assert worker.stop() == 0
    else:
        result = run(environment, *arguments)
        assert result.returncode == 0, result.stderr
