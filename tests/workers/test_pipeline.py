"""The commands as separate processes, on real Kafka and Redis, and embedded."""

import json
import random
import subprocess
import time
import uuid
from collections import Counter

import pytest
import redis

from benchmarks import faults
from benchmarks.pipeline.processes import Worker, run
from benchmarks.pipeline.rig import Rig
from benchmarks.pipeline.stream import TARGETS, Stream
from deploy.local import services
from deploy.local.waiting import wait_until
from feelwire.records import POLARITIES


@pytest.fixture
def rig(kafka_server, redis_server, tmp_path):
    with Rig(tmp_path / uuid.uuid4().hex[:8], kafka_server.address, redis_server.url) as rig:
        yield rig


def totals(report):
    rows = [json.loads(line) for line in report.splitlines()]
    return +Counter({(row["target"], p): row[p] for row in rows for p in POLARITIES})


def test_three_workers_from_a_file_to_redis(rig, kafka_server, redis_server):
    stream = Stream(6_000, seed=2)
    rig.add_scorer()
    (scorer,), embed = rig.scorers, rig.start("embed")
    rig.append(stream.lines[:5_000])
    ingest = rig.start("ingest", "--file", rig.file, "--stay")
    wait_until(lambda: ingest.metric("feelwire_records_total") == 5_000, "every line's outcome")
    wait_until(lambda: scorer.metric("feelwire_vectors_version") > 0, "learned vectors")
    assert all(w.get("/healthz") and w.get("/readyz") for w in (ingest, embed, scorer))
    assert ingest.stop() == 0
    rig.append(stream.lines[5_000:])
    rig.command("ingest", "--file", rig.file, "--metrics-port", 0)
    topics, stored = rig.settle(quiet_seconds=2)

    assert list(faults.inconsistencies(stream, topics, stored)) == []
    assert scorer.metric("feelwire_records_total", stage="record") == topics.results
    assert scorer.metric("feelwire_delivery_seconds_count") == topics.results
    kcat = [services.require("kcat"), "-CeqZ", "-b", kafka_server.address, "-f", r"%k %s\n"]
    listing = subprocess.check_output([*kcat, "-t", f"{rig.folder.name}.opinions"], text=True)
    latest = dict(line.split(" ", 1) for line in listing.splitlines())
    values = [json.loads(value) for value in latest.values() if value != "NULL"]
    opinions = [opinion for value in values for opinion in value.get("opinions", [])]
    expected = Counter((opinion["target"], opinion["polarity"]) for opinion in opinions)
    assert totals(rig.command("report")) == expected
    assert any(not opinion["model"].endswith("+vectors-0") for opinion in opinions)

    wrong = f"{rig.folder.name}:v1:{{0}}:counts:300:0:acme"
    redis.from_url(redis_server.url).hset(wrong, "negative", 7)
    rig.command("rebuild")
    # Not compared with `stored`: a repair that the replay repeats is scored by newer vectors.
    again = rig.settle(quiet_seconds=2)
    assert list(faults.inconsistencies(stream, *again)) == []
    assert len(rig.command("dead-letters", "list").splitlines()) == stream.malformed
    assert (embed.stop(), scorer.stop()) == (0, 0)
    assert all("event" in json.loads(line) for line in scorer.log.read_text().splitlines())


@pytest.mark.timeout(600)
def test_each_kind_of_fault_loses_nothing_and_doubles_nothing(tmp_path):
    assert faults.run_with_faults(tmp_path, Stream(10_000, 3), list(faults.KINDS), 3) == []


def test_the_audit_notices_broken_deduplication(kafka_server, redis_server, tmp_path):
    stream, folder = Stream(500, seed=4), tmp_path / "forgetful"
    with Rig(folder, kafka_server.address, redis_server.url, faults.FORGETFUL_SCORER) as rig:
        rig.add_scorer()
        for lines in (stream.lines[:250], stream.lines[250:]):
            rig.append(lines)
            rig.command("ingest", "--file", rig.file, "--metrics-port", 0)
            audits = rig.settle(quiet_seconds=1)
    assert any("counts in the store" in found for found in faults.inconsistencies(stream, *audits))


def test_a_worker_waits_out_an_outage_alive_and_still_stops(tmp_path):
    nowhere = {
        "FEELWIRE_KAFKA_SERVERS": f"127.0.0.1:{services.free_port()}",
        "FEELWIRE_REDIS_URL": f"redis://127.0.0.1:{services.free_port()}",
    }
    with Worker(tmp_path / "log", nowhere, "scorer", "--model", "fast") as scorer:
        wait_until(lambda: scorer.metric("feelwire_errors_total", kind="retryable"), "a retry")
        assert scorer.get("/healthz")
        assert not scorer.get("/readyz")
        assert scorer.stop() == 0


class TestEmbedded:
    @pytest.fixture
    def up(self, tmp_path):
        self.stream = Stream(4_000, seed=5)
        (tmp_path / "posts.jsonl").write_text("\n".join(self.stream.lines))
        self.environment = {"FEELWIRE_TRACK": ",".join(TARGETS), "FEELWIRE_MODEL": "fast"}
        return ["up", "--file", tmp_path / "posts.jsonl", "--state"]

    def feelwire(self, *arguments):
        result = run(self.environment, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def test_killed_at_any_moment_it_resumes_to_the_same_report(self, up, tmp_path):
        started = time.monotonic()
        self.feelwire(*up, tmp_path / "calm", "--once")
        length, moments = time.monotonic() - started, random.Random(1)
        for _ in range(5):
            with Worker(tmp_path / "log", self.environment, *up, tmp_path / "killed", "--once"):
                time.sleep(moments.uniform(0.2, 0.6) * length)
        self.feelwire(*up, tmp_path / "killed", "--once")
        calm = self.feelwire("report", "--state", tmp_path / "calm")
        assert self.feelwire("report", "--state", tmp_path / "killed") == calm
        texts = self.stream.surviving_texts().values()
        assert totals(calm).total() == sum(target in text for text in texts for target in TARGETS)

    def test_a_second_up_is_refused_and_forget_reaches_the_first(self, up, tmp_path):
        state = tmp_path / "state"
        self.feelwire(*up, state, "--once")
        before = totals(self.feelwire("report", "--state", state)).total()
        first, second = [k for k, t in self.stream.surviving_texts().items() if "unlike" not in t][
            :2
        ]
        self.feelwire("forget", first, "--state", state)
        assert totals(self.feelwire("report", "--state", state)).total() == before - 1
        with Worker(tmp_path / "log", self.environment, *up, state) as running:
            wait_until(lambda: running.get("/readyz"), "up")
            refused = run(self.environment, *up, state, "--once")
            assert refused.returncode == 1
            assert "another feelwire is running" in refused.stderr
            self.feelwire("forget", second, "--state", state)
            wait_until(
                lambda: totals(self.feelwire("report", "--state", state)).total() == before - 2,
                "the post to go",
            )
            assert running.stop() == 0
