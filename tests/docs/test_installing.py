"""The ways to install, and the developers' commands, in a fresh clone of the working tree."""

import json
import re
import sysconfig
import tomllib
import venv

import pytest

from deploy.local.services import UnavailableError
from tests.docs.manual import MANUAL, ROOT, output, shell, take, with_programs

(DEMO,) = take("python3 run.py demo$")
(ACTIVATE,) = take("source ")
(INSTALL,) = take(r"pip install \.$")
GENERATING = take(r"python -m \w+\.generate|flags=|uv pip compile ")
QUICK_PIP = {"PIP_COMPILE": "false"}

# It ends the process, so that no library can catch the refusal and go on.
NO_NETWORK = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        os.write(2, f"the network was used: {event} {arguments}".encode())
        os._exit(1)

sys.addaudithook(refuse)
"""


def site_packages(environment):
    return environment / sysconfig.get_path("purelib", "venv", {"base": "."})


def assert_is_the_demos_report(result):
    assert re.search(r"^ALERT Pennywick.*Why .*card", output(result), re.M | re.S)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    identity = "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false"
    copy = [
        f"git --work-tree='{ROOT}' add --all",
        f"git {identity} commit -m all",
        "git checkout .",
    ]
    output(shell("git init", *copy, cwd=folder))
    return folder


@pytest.fixture(scope="module")
def first_run(clone):
    """It leaves a .venv that has the locked dependencies alone: no torch, and no test tool."""
    result = shell(DEMO, cwd=clone, env=with_programs() | QUICK_PIP)
    if "Setting up failed" in result.stderr:
        raise UnavailableError(result.stderr[-2000:])
    return result


def test_the_demo_in_a_fresh_clone(clone, first_run):
    assert_is_the_demos_report(first_run)
    assert output(shell(ACTIVATE, "command -v feelwire", cwd=clone)).startswith(str(clone))


@pytest.mark.usefixtures("first_run")
@pytest.mark.parametrize("line", [INSTALL, 'pip install "git+file://$PWD"'])
def test_an_installed_wheel_runs_offline_without_torch_or_the_clone(line, clone, tmp_path):
    own = tmp_path / "own"
    venv.create(own, symlinks=True)
    # It borrows pip and the dependencies. The clone's sources are not on its path.
    (site_packages(own) / "borrowed.pth").write_text(str(site_packages(clone / ".venv")))
    environment = with_programs(own / "bin/python") | QUICK_PIP
    output(shell(f"python -m {line}", cwd=clone, env=environment))
    (site_packages(own) / "no_network.py").write_text(NO_NETWORK)
    (site_packages(own) / "no_network.pth").write_text("import no_network")

    def run(line):
        return shell(line, cwd=tmp_path, env=environment)

    where = "import feelwire, feelwire_workers as w; print(*feelwire.__path__, *w.__path__)"
    assert output(run(f"python -c '{where}'")).count(str(own)) == 2
    assert "No module named 'torch'" in run("python -c 'import torch'").stderr
    assert "network was used" in run("python -c 'import sys; sys.audit(\"socket.connect\")'").stderr
    assert_is_the_demos_report(run("own/bin/feelwire demo"))
    for model in ("accurate", "fast"):
        score = f"echo I love Acme | own/bin/feelwire score - --track Acme --model {model}"
        assert json.loads(output(run(score)))["polarity"] == "positive"


@pytest.mark.usefixtures("first_run")
@pytest.mark.parametrize("line", take(r"pip install '\.\["))
def test_an_extra_resolves(line, clone):
    """uv reads only the packages' metadata, where pip would download gigabytes."""
    result = shell(f"uv {line} --dry-run --python .venv", cwd=clone)
    output(result)
    for requirement in extras()[re.search(r"\[(\w+)", line)[1]]:
        assert f"+ {re.match(r'[a-z-]+', requirement)[0]}==" in result.stderr


def extras():
    return tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


def test_the_extras_that_are_named_exist():
    assert set(re.findall(r"`(\w+)`\s+extra", MANUAL)) == {*extras()} - {"dev"}


@pytest.mark.usefixtures("first_run")
def test_generating_again_changes_nothing(clone):
    output(shell(*GENERATING, cwd=clone))
    assert not output(shell("git diff", cwd=clone))


@pytest.mark.parametrize("line", take("python3 run.py (check|test)$"))
def test_ci_runs_the_developers_commands(line):
    assert line in (ROOT / ".ci/run").read_text().splitlines()
