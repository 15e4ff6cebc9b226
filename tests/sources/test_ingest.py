import json
import os
import re
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from feelwire.errors import InvalidInputError
from feelwire.records import Deletion, FileDrained, Post, Repost, Sample
from feelwire_workers.bus import open_bus
from feelwire_workers.bus.base import Outgoing
from feelwire_workers.bus.topics import Topic
from feelwire_workers.errors import FatalError, RetryableError
from feelwire_workers.files.opening import InputFile
from feelwire_workers.incoming import Draft
from feelwire_workers.recent import Recent
from feelwire_workers.settings import load_settings
from feelwire_workers.sources import file
from feelwire_workers.sources.inbox import Checkpoint, Inbox
from feelwire_workers.stages.ingest import IngestStage, open_ingest
from feelwire_workers.watch import Watch
from tests.sources.support import (
    counted,
    dead_letters,
    events,
    json_lines,
    posts,
    samples,
    saved_state,
    step_until,
    v1,
    v2,
)
from tests.workers.test_scorer import Scorer

TEXTS = ("Acme", "Globex", "Acme Globex", "neither")


@pytest.fixture
def bus(embedded_settings):
    return open_bus(embedded_settings)


@pytest.fixture
def load(embedded_settings, bus, tmp_path):
    def load(rows, name="posts.jsonl", track=("Acme",), bus=bus, piped=False, **options):
        (tmp_path / name).write_text(json_lines(rows))
        source = opened(tmp_path / name, piped)
        stage = open_ingest(embedded_settings, bus, Watch(track), file=source, **options)
        with closing(stage):
            step_until(stage, stage.drained)
        return stage.outcomes

    return load


def opened(path, piped):
    source = InputFile(path)
    source.rereadable = not piped
    return source


def rows(*texts):
    return [{"id": number, "text": text} for number, text in enumerate(texts, 1)]


def stored(bus):
    return sorted({post.key: post.text for post in posts(bus)}.values())


def test_every_row_has_one_outcome_and_a_second_run_does_nothing(settings, load):
    bus, original = open_bus(settings), v1(1, "Acme rocks :)")
    retweets = [v1(n, "RT", retweeted_status=original) for n in (2, 3, 3)]
    others = [v1(4, "rain :("), v1(5, "Acme hola", lang="es"), {"limit": {"track": 1}}, "{oops"]
    lines = [*retweets, original, *others, {"delete": {"status": {"id_str": "1"}}}, retweets[0]]
    before = counted()
    outcomes = load(lines, bus=bus)
    once = ("unmatched", "other_language", "not_a_post", "invalid", "deletion", "already_deleted")
    assert outcomes == counted() - before == {"repost": 2, "repeat": 2} | dict.fromkeys(once, 1)
    assert not load(lines, bus=bus)
    kinds = sorted((event.key, type(event).__name__) for event in events(bus))
    assert kinds == [("x:1", "Deletion"), ("x:1", "Post"), ("x:2", "Repost"), ("x:3", "Repost")]
    assert [type(sample) for sample in samples(bus)] == [Sample, Sample, FileDrained, FileDrained]
    (letter,) = dead_letters(bus)
    assert letter.origin.endswith("posts.jsonl line 8")


def test_an_edit_is_sent_even_if_it_no_longer_matches(load, bus):
    def version(number, text):
        return {"data": v2(number, text, edit_history_tweet_ids=["1", "2"])}

    deletion = {"delete": {"status": {"id_str": "2"}}}
    load([version(2, "never mind"), version(1, "Acme"), deletion])
    edit, gone = events(bus)
    assert (edit.key, edit.id, edit.matches) == ("x:1", "2", ())
    assert gone == Deletion(key="x:1")


def test_an_endless_edit_history_holds_up_no_post(server_settings, load):
    edit = {"id": 2, "text": "Acme edited", "edit_history_tweet_ids": [1] + [3] * 2_100_000}
    bus = open_bus(server_settings)
    assert load([edit, v1(4, "Acme next")], bus=bus) == {"sent": 2}
    assert stored(bus) == ["Acme edited", "Acme next"]


def test_a_row_with_an_earlier_id_replaces_it(load, bus):
    load([{"id": 1, "text": "Acme"}, {"id": 1, "text": "other"}])
    first, second = posts(bus)
    assert (first.key, second.matches) == (second.key, ())


def test_a_row_replaces_one_that_an_earlier_run_read(load, bus):
    load([{"id": 1, "text": "Acme"}])
    load([{"id": 1, "text": "Acme"}, {"id": 1, "text": "other"}])
    first, second = posts(bus)
    assert (first.key, second.matches) == (second.key, ())


@pytest.mark.parametrize("piped", [False, True])
@hypothesis_settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from(TEXTS)), min_size=1, max_size=6))
@example([(1, "Globex"), (1, "Acme")])
@example([(1, "Globex"), (1, "Acme Globex")])
@example([(1, "Acme Globex"), (1, "Globex"), (1, "Acme Globex")])
def test_loads_for_other_targets_add_up_to_the_last_row_of_each_id(tmp_path_factory, piped, table):
    folder = tmp_path_factory.mktemp("loads")
    options, path = load_settings(state=folder), folder / "posts.jsonl"
    path.write_text(json_lines({"id": number, "text": text} for number, text in table))
    scorer = Scorer(options)
    for target in ("Acme", "Globex", "Acme"):
        source = opened(path, piped)
        with closing(open_ingest(options, scorer.bus, Watch([target]), file=source)) as stage:
            step_until(stage, stage.drained)
    scorer.settle()
    last = dict(table).values()
    assert scorer.texts() == sorted(text for text in last for _ in re.findall("[AG]", text))


def test_a_piped_row_counts_again_once_the_row_that_replaced_it_is_gone(load, bus):
    first, second = {"id": 1, "text": "Acme a"}, {"id": 1, "text": "Acme b"}
    assert load([first, second], piped=True) == {"sent": 2}
    assert load([first, second], piped=True) == {"not_a_post": 1, "sent": 1}
    assert load([first], piped=True) == {"sent": 1}
    assert stored(bus) == ["Acme a"]


def test_a_post_retweeted_often_is_sent_once(load, bus):
    load([v1(n, "RT", retweeted_status=v1(1, "Acme")) for n in range(2, 5002)])
    assert [type(event) for event in events(bus)] == [Post] + [Repost] * 5000


def test_a_file_that_moved_or_grew_goes_on(load, bus):
    load(rows("Acme a", "Acme b"))
    assert not load(rows("Acme a", "Acme b"), "copy.jsonl")
    assert load(rows("Acme a", "Acme b", "Acme c")) == {"sent": 1}
    assert stored(bus) == ["Acme a", "Acme b", "Acme c"]


def test_a_file_that_the_first_release_read_is_known_again(load, bus):
    cursor = {
        "schema": 1,
        "opening": [678646589, 1284628903, 3922015170],
        "targets": "8fdf3c2f914c",
        "stamp": datetime.now(UTC).isoformat(),
        "rows": 7,
        "checksum": 2630651711,
        "sampled": 7,
    }
    bus.writer().send([Outgoing(Topic.STATE, "file-2b5d49d31ba0", json.dumps(cursor).encode())])
    read = [
        {"id": 1, "text": "Acme", "date": "2027-01-01", "author": "kim", "lang": "fr"},
        {"data": v2(7, "Acme", edit_history_tweet_ids=["5", "6", "7"])},
        v1(9, "RT", retweeted_status=v1(8, "Acme")),
        {"delete": {"status": {"id_str": "8"}}},
        {"user_delete": {"user": {"id": "7"}}},
        {"limit": {"track": 1}},
        "{oops",
    ]
    assert load([*read, {"id": 2, "text": "Acme"}]) == {"sent": 1}
    assert [post.key for post in posts(bus)] == ["file-2b5d49d31ba0:2"]


@pytest.fixture
def load_on(load, monkeypatch):
    def load_on(day, *texts, **options):
        today = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=day)
        monkeypatch.setattr(file, "datetime", SimpleNamespace(now=lambda _: today))
        return load(rows("Acme :)", *texts), **options)["sent"]

    return load_on


@pytest.mark.parametrize(("limit", "days"), [(9, [1, 11, 11, 12, 21]), (2, [1, 11, 11, 11, 21])])
def test_appended_rows_keep_the_date_of_the_run_that_first_read_them(
    load_on, bus, monkeypatch, limit, days
):
    monkeypatch.setattr(file, "_MAX_STAMPS", limit, raising=False)
    texts = [f"Acme {letter}" for letter in "abcd"]
    for day, count in [(0, 0), (10, 2), (11, 3)]:
        load_on(day, *texts[:count])
    load_on(20, *texts, track=["Acme", "Globex"])
    assert load_on(25, *texts) == 5
    assert [post.created_at.day for post in posts(bus)[-5:]] == days


def test_a_file_is_read_again_once_all_its_posts_have_expired(load_on, bus):
    assert [load_on(0), load_on(20, "Acme b")] == [1, 1]
    assert [load_on(day, "Acme b") for day in (40, 52, 53)] == [0, 2, 0]
    assert len({post.key for post in posts(bus)}) == 2
    assert sum(isinstance(sample, Sample) for sample in samples(bus)) == 1


def test_an_unread_date_column_is_pointed_out_once(load, caplog):
    load(["text,seen", "Acme,2027-01-05"], "posts.csv")
    assert len([message for message in caplog.messages if "--date-column seen" in message]) == 1


def test_other_files_keep_their_own_row_ones(load, bus):
    load(rows("Acme a", "Acme b"))
    load(rows("Acme c", "Acme d"))
    load(rows("Acme a", "Acme e"))
    assert not load(rows("Acme a", "Acme e"))
    assert stored(bus) == [f"Acme {letter}" for letter in "aabcde"]


def test_an_edited_or_shortened_copy_replaces_its_rows_and_keeps_their_dates(load, bus):
    load(rows("Acme a", "Acme b", "Acme c"))
    load(rows("Acme A", "Acme b", "Acme c"), "edited.jsonl")
    load(rows("Acme A"), "head.jsonl")
    assert stored(bus) == ["Acme A", "Acme b", "Acme c"]
    assert len({post.created_at for post in posts(bus)}) == 1


@pytest.mark.parametrize(("first", "options"), [(1, {"dataset": "help"}), (10**18, {})])
def test_overlapping_exports_count_once_by_name_or_by_long_ids(load, bus, first, options):
    export = [{"id": first + n, "text": f"Acme {n}"} for n in range(3)]
    load(export[:2], "monday.jsonl", **options)
    load(export[1:], "tuesday.jsonl", **options)
    assert stored(bus) == ["Acme 0", "Acme 1", "Acme 2"]


def test_new_targets_reread_a_file_with_its_dates_and_without_its_samples(load, bus):
    load(rows("Acme :)", "Globex"))
    load(rows("Acme :)", "Globex"), track=["Acme", "Globex"])
    assert stored(bus) == ["Acme :)", "Globex"]
    assert len({post.created_at for post in posts(bus)}) == 1
    assert sum(isinstance(sample, Sample) for sample in samples(bus)) == 1


def test_a_stop_in_mid_file_loses_and_repeats_nothing(embedded_settings, load, bus, tmp_path):
    many = rows(*(f"Acme {n}" for n in range(8_000)))
    (tmp_path / "posts.jsonl").write_text(json_lines(many))
    watch = Watch(["Acme"])
    with closing(
        open_ingest(embedded_settings, bus, watch, file=tmp_path / "posts.jsonl")
    ) as stage:
        step_until(stage, lambda: stage.outcomes)
    assert 0 < len(posts(bus)) < 8_000
    load(many)
    assert [post.text for post in posts(bus)] == [row["text"] for row in many]


def test_a_pipe_is_read_as_it_comes(embedded_settings, bus, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = os.open(tmp_path / "pipe", os.O_RDWR)
    with closing(open_ingest(embedded_settings, bus, Watch(["Acme"]), file=tmp_path / "pipe")) as s:
        os.write(writer, b"Acme at last\n")
        step_until(s, lambda: posts(bus))
        assert not s.drained()
        os.close(writer)
        step_until(s, s.drained)


class Flood:
    name = origin = "flood"

    def __init__(self, total):
        self.total, self.given = total, 0
        self.done = threading.Event()

    def run(self, saved, inbox):
        for number in range(self.total):
            inbox.put([Draft("flood", str(number), "Acme")], Checkpoint("flood", {"at": number}))
            self.given += 1
        self.done.set()
        inbox.pause(60)


def test_an_outage_holds_the_source_back_and_loses_nothing(bus, monkeypatch):
    def refuse(*_):
        raise RetryableError("away")

    source = Flood(10_000)
    with closing(IngestStage(bus, source, Watch(["Acme"]))) as stage:
        with monkeypatch.context() as patch:
            patch.setattr(bus, "append", refuse)
            for _ in range(20):
                with pytest.raises(RetryableError):
                    step_until(stage, lambda: False)
            assert not source.done.wait(0.3)
            assert source.given < 5_000
            assert not stage.outcomes
        step_until(stage, lambda: stage.outcomes["sent"] == 10_000)
    assert [post.id for post in posts(bus)] == list(map(str, range(10_000)))


def test_closing_delivers_what_is_in_hand_with_its_cursor(bus):
    class Late(Flood):
        def run(self, saved, inbox):
            go.wait()
            super().run(saved, inbox)

    go, source = threading.Event(), Late(3)
    with closing(IngestStage(bus, source, Watch(["Acme"]))) as stage:
        stage.step()
        go.set()
        source.done.wait()
    assert (len(posts(bus)), saved_state(bus, "flood")) == (3, {"at": 2})


def paying(bus):
    """A stage, and a function that has it save a post with the money spent so far."""
    inbox = Inbox()
    stage = IngestStage(bus, Flood(0), Watch(["Acme"]), inbox)
    stage.step()

    def pay(spent):
        inbox.put([Draft("x", str(spent), "Acme :)")], Checkpoint("flood", {"spent": spent}))
        stage.step()

    return stage, pay


def test_an_ingest_that_another_has_replaced_stops_and_leaves_its_bill_alone(server_settings):
    bus = open_bus(server_settings)
    first, pay_first = paying(bus)
    pay_first(1)
    second, pay_second = paying(bus)
    with closing(second):
        pay_second(5)
        with pytest.raises(RetryableError):
            pay_first(2)
        with pytest.raises(FatalError, match="another"), closing(first):
            first.step()
        assert saved_state(bus, "flood") == {"spent": 5}
        with pytest.raises(RetryableError):  # the first has fenced it off, to look
            pay_second(6)
        second.step()
    assert saved_state(bus, "flood") == {"spent": 6}


def test_a_batch_whose_confirmation_was_lost_is_not_taken_for_another_ingest(bus):
    def send_and_time_out(messages):
        del stage._writer.send
        stage._writer.send(messages)
        raise RetryableError("timed out")

    stage, pay = paying(bus)
    with closing(stage):
        stage._writer.send = send_and_time_out
        with pytest.raises(RetryableError):
            pay(1)
        stage.step()
        pay(2)
    assert saved_state(bus, "flood") == {"spent": 2}


def test_nothing_to_track_is_refused(load):
    with pytest.raises(InvalidInputError, match="--track"):
        load(rows("a"), track=())


def test_the_memory_keeps_what_is_in_use_and_forgets_the_rest():
    recent = Recent(10)
    for key in range(1000):
        recent[key] = True
        assert recent.get(0)
    assert recent.get(995)
    assert not recent.get(970)
