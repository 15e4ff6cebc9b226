"""The loop's three kinds of error, and what the probes say meanwhile."""

import time
from threading import Event
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from feelwire_workers import metrics
from feelwire_workers.cpus import available_cpus
from feelwire_workers.errors import FatalError, RetryableError
from feelwire_workers.health import Health, serve_health
from feelwire_workers.loop import run_stages


class Scripted:
    """Each step calls the next action; then it is drained."""

    def __init__(self, name, *actions):
        self.name, self.actions, self.closed = name, list(actions), False

    def step(self):
        self.actions.pop(0)() if self.actions else time.sleep(0.01)

    def drained(self):
        return not self.actions

    def close(self):
        self.closed = True


def fail(error):
    def action():
        raise error

    return action


def status(port, path):
    try:
        return urlopen(f"http://127.0.0.1:{port}{path}").status
    except HTTPError as error:
        return error.code


def test_an_outage_is_retried_alive_but_unready():
    health, seen = Health(), []
    with serve_health(health, "127.0.0.1", 0) as port:

        def probe():
            seen.append((status(port, "/healthz"), status(port, "/readyz")))

        stage = Scripted("s", probe, probe, fail(RetryableError("away")), probe, probe)
        run_stages([stage], Event(), health, until_drained=True)
    assert seen == [(200, 503), (200, 200), (200, 503), (200, 200)]
    assert stage.closed


def test_a_loop_that_stops_turning_is_not_alive():
    health = Health(stuck_after=0)
    with serve_health(health, "127.0.0.1", 0) as port, health.watching("s"):
        assert status(port, "/healthz") == 503
        assert status(port, "/metrics") == 200
        with (
            pytest.raises(FatalError, match="--metrics-port"),
            serve_health(health, "127.0.0.1", port),
        ):
            pass


def test_a_fatal_error_stops_and_closes_every_stage():
    stages = [Scripted("calm"), Scripted("broken", fail(FatalError("no way")))]
    with pytest.raises(FatalError, match="no way"):
        run_stages(stages, Event(), Health())
    assert all(stage.closed for stage in stages)


def test_a_stage_is_not_done_before_those_upstream():
    last, seen = Scripted("last"), []
    first = Scripted("first", lambda: time.sleep(0.1), lambda: seen.append(last.closed))
    run_stages([first, last], Event(), Health(), until_drained=True)
    assert seen == [False]


def test_target_labels_are_bounded(monkeypatch):
    monkeypatch.setattr(metrics, "_labelled_targets", set())
    labels = {metrics.target_label(f"target {number}") for number in range(10_000)}
    assert len(labels) == metrics.MAX_TARGET_LABELS + 1
    assert metrics.target_label("target 0") == "target 0"


@pytest.mark.parametrize("limit", ["50000 100000", "150000 100000"])
def test_threads_follow_the_containers_limit(tmp_path, limit):
    (tmp_path / "cpu.max").write_text(limit)
    assert available_cpus(tmp_path) == 1
