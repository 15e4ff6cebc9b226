import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import pytest

from feelwire.errors import InvalidInputError
from feelwire.learning.learned import checksum, checksum_of
from feelwire.models.fast import FastModel
from feelwire_workers import vector_topic
from feelwire_workers.bus import open_bus
from feelwire_workers.bus.base import Outgoing
from feelwire_workers.bus.topics import Topic
from feelwire_workers.errors import RetryableError
from feelwire_workers.vector_feed import VectorFeed
from feelwire_workers.vector_topic import Catalog, Manifest, split, version_records


class Publishing:
    def __init__(self, settings, model, learned):
        self.bus, self.model, self.content = open_bus(settings), model, learned.to_bytes()
        self.writer, self.catalog = self.bus.writer(), Catalog(self.bus)
        self.feed = self.new_feed()

    def new_feed(self):
        return VectorFeed(self.bus, self.model, clock=count().__next__)

    def records(self, version, model=None, base="base", gated=()):
        chunks = split(self.content)
        manifest = Manifest(
            version=version,
            published_at=datetime.now(UTC),
            base=base,
            models=(model or checksum_of(self.model),),
            chunks=tuple(map(checksum, chunks)),
            words=2,
            samples=3_000,
            offset=3_000,
            gate=dict.fromkeys(gated, (1, 1)),
        )
        return version_records(manifest, chunks)

    def pin(self, version):
        self.catalog.catch_up()
        self.catalog.set_pin(version)

    def reaches(self, version):
        deadline = time.monotonic() + 20
        while version_of(self.feed) != version and time.monotonic() < deadline:
            time.sleep(0.05)
        return version_of(self.feed) == version

    def close(self):
        for each in (self.feed, self.writer, self.catalog):
            each.close()


def version_of(feed):
    return int(feed.current().name.partition("+vectors-")[2] or 0)


@pytest.fixture(autouse=True)
def _several_chunks(monkeypatch):
    monkeypatch.setattr(vector_topic, "CHUNK_BYTES", 1_000)


@pytest.fixture
def topic(embedded_settings, models, learner):
    with closing(Publishing(embedded_settings, models["accurate"], learner.learned())) as topic:
        yield topic


def test_the_feed_follows_new_versions_and_the_pin(settings, models, learner):
    with closing(Publishing(settings, models["fast"], learner.learned())) as topic:
        topic.writer.send(topic.records(1) + topic.records(2))
        assert version_of(topic.feed) == 2
        assert topic.feed.current() is topic.feed.current()
        topic.writer.send(topic.records(3))
        assert topic.reaches(3)
        for pin, version in ((1, 1), (0, 0), (2, 2), (None, 3)):
            topic.pin(pin)
            assert topic.reaches(version)


def test_a_scorer_starts_on_what_kafka_shows_late(server_settings, models, learner, late_commits):
    with closing(Publishing(server_settings, models["fast"], learner.learned())) as topic:
        topic.writer.send(topic.records(1))
        assert version_of(topic.feed) == 1


def test_a_pin_holds_against_later_versions(topic):
    topic.writer.send(topic.records(1))
    topic.pin(1)
    topic.writer.send(topic.records(2))
    assert version_of(topic.feed) == 1


FAULTS = {
    "a changed chunk": lambda records: [records[0]._replace(value=b"x"), *records[1:]],
    "a missing chunk": lambda records: records[1:],
    "no manifest": lambda records: records[:-1],
    "a broken manifest": lambda records: [*records[:-1], records[-1]._replace(value=b"\xff{")],
    "a newer schema": lambda records: [
        *records[:-1],
        records[-1]._replace(value=records[-1].value.replace(b'"schema":1', b'"schema":2')),
    ],
    "strangers": lambda _: [Outgoing(Topic.VECTORS, key, b"?") for key in (None, "x", "pin")],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_damaged_version_is_skipped(topic, fault):
    topic.writer.send(topic.records(1))
    good = topic.feed.current()
    topic.writer.send(FAULTS[fault](topic.records(2)))
    assert topic.feed.current() is good
    assert version_of(topic.new_feed()) == 1
    with pytest.raises(Exception, match=r"version 2( is damaged|; these are kept: 0, 1)"):
        topic.pin(2)
    topic.writer.send(topic.records(3))
    assert version_of(topic.feed) == 3


def test_a_version_for_another_model_is_skipped(topic):
    topic.writer.send(topic.records(1, model="another"))
    assert topic.feed.current() is topic.model


def test_only_a_shipped_model_takes_what_passed_with_another_release(topic, models, base):
    fast, accurate = models["fast"], models["accurate"]
    retrained = [
        FastModel("fast", fast.vectors, replace(fast.weights, axis=-fast.weights.axis)),
        replace(accurate, heads=accurate.heads._replace(polarity=-accurate.heads.polarity)),
    ]
    for version, tables in ((1, base.checksum), (2, "other tables")):
        topic.writer.send(topic.records(version, "earlier", tables, gated=models))
    feeds = [VectorFeed(topic.bus, model) for model in (fast, accurate, *retrained)]
    assert list(map(version_of, feeds)) == [1, 2, 0, 0]


def test_an_unknown_version_cannot_be_pinned(topic):
    with pytest.raises(InvalidInputError, match="there is no version 4"):
        topic.pin(4)


def test_only_the_first_answer_needs_the_broker(topic, monkeypatch):
    def away(*_):
        raise RetryableError("the broker is away")

    topic.writer.send(topic.records(1))
    assert version_of(topic.feed) == 1
    monkeypatch.setattr(Catalog, "catch_up", away)
    assert version_of(topic.feed) == 1
    with pytest.raises(RetryableError):
        topic.new_feed().current()


@pytest.mark.parametrize("module", ["vector_feed", "stages.embed"])
def test_importing_brings_in_no_trainer(module):
    heavy = "{'gensim', 'scipy', 'sklearn', 'feelwire.training'}"
    code = f"import sys, feelwire_workers.{module}; print(*{heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
