"""The commands behind the manual's figures, on a tiny data folder. They are run, and not timed."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from deploy.local import services
from tests.docs.manual import MANUAL, ROOT, output, shell, take, with_programs
from tests.docs.tiny_data import write_data

SPEED = take("python -m benchmarks ")
LINES = take(r"python -m (benchmarks|feelwire)\.|feelwire .*--data ")
EXPORTS = take("export OMP_")
SMALLER = {
    "benchmarks.board_api": "--opinions 4000",
    "benchmarks.faults": "--posts 300 --faults 1",
    "benchmarks.soak": "--minutes 0.02",
    "benchmarks.spikes": "--months 1 --bursts 1",
}
NEED_A_DOWNLOADED_MODEL = {
    r"train .*--model accurate": "this training needs",
    r"reason_vectors": r"ModuleNotFoundError: .*(torch|transformers)",
    r"--parser": "need spaCy",
}
"""These run only as far as asking for their extra."""
WITHOUT_THE_PARSER = [line.replace(" --parser", "") for line in LINES if "--parser" in line]


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """The selected commands, three at a time, because several mostly wait for servers."""
    services.install()
    folder = tmp_path_factory.mktemp("measuring")
    write_data(folder / "DATA", folder / "labels")
    environment = with_programs() | {"PYTHONPATH": str(ROOT)}

    def run(line):
        line = re.sub("^feelwire", "python -m feelwire_workers", line)
        module = shlex.split(line)[2]
        line = line.replace("python -m", "python -m tests.docs.shrunk")
        return shell(*EXPORTS, f"{line} {SMALLER.get(module, '')}", cwd=folder, env=environment)

    tests = (item for item in request.session.items if "runs" in item.fixturenames)
    with ThreadPoolExecutor(3) as pool:
        lines = (test.callspec.params["line"] for test in tests)
        yield {line: pool.submit(run, line) for line in lines}
        pool.shutdown(cancel_futures=True)


def figure_names(table):
    rows = re.findall(r"^\| (.*?) *\| +[\d.,]+\D{0,3} \|", table, re.M)
    return {re.sub(r"\d+ cores", "cores", name) for name in rows}


@pytest.mark.parametrize("line", SPEED)
def test_the_speed_table_has_what_the_command_measures(line, runs):
    """It exits with 1 here, since the accurate model's peer is missing."""
    result = runs[line].result()
    assert "Traceback" not in result.stderr, result.stderr
    assert set(re.findall(r"^\| (\w+): .*not run", result.stdout, re.M)) <= {"accurate"}
    assert set() < figure_names(result.stdout) <= figure_names(MANUAL)


@pytest.mark.parametrize("line", LINES + WITHOUT_THE_PARSER)
def test_a_command_that_measures_or_trains(line, runs):
    result = runs[line].result()
    for pattern, refusal in NEED_A_DOWNLOADED_MODEL.items():
        if re.search(pattern, line):
            assert re.search(refusal, result.stderr), result.stderr
            return
    printed = output(result)
    assert "Saved." in result.stderr if " train " in line else re.search(r"\d", printed)
    assert not re.search(r"\bnan\b", printed)
