"""Counts at the edge of `retention_days`, where the posts of one bucket expire in turn."""

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from feelwire import layout
from feelwire.layout import DAY, HOUR, WIDTHS, Position
from feelwire.ledger import account_for
from feelwire.periods import Period
from feelwire.records import AccountDeletion, Deletion
from feelwire_workers.settings import load_settings
from feelwire_workers.store import open_store
from feelwire_workers.viewing import open_view
from tests.board.support import NOON, reposts, scored


class Aging:
    """A store of one shard, in which time passes on request."""

    def __init__(self, settings):
        self.settings, self.store = settings, open_store(settings)
        self.shard = self.store.shard(0)

    def record(self, *events, retention=None):
        offset = self.shard.position().offset
        changes, _ = account_for(events, self.shard, offset, retention or self.settings.retention)
        assert self.shard.apply(offset, Position(offset + len(events), 1), changes)

    def wait(self, seconds):
        if self.settings.redis.url:
            client = self.store.client
            for key in client.keys(f"{self.settings.redis.prefix}:*"):
                if not key.endswith(b":position"):  # a recorder renews it every second
                    client.pexpire(key, client.pttl(key) - 1000 * seconds)
        else:
            with self.store._database.transaction(write=True) as db:
                db.execute("UPDATE names SET expires = expires - ?", (seconds,))

    def counts(self, width=DAY):
        (counts,) = self.shard.totals([[layout.counts_name("acme", width, NOON - NOON % width)]])
        return {f: n for f, n in counts.items() if f.endswith(("negative", "positive"))}


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else None
    return Aging(load_settings(state=tmp_path, redis={"url": url, "prefix": tmp_path.name}))


def edit_of(post, polarity):
    return scored(NOON, polarity, id=post.id, revision=post.revision + 1, author=post.author)


@pytest.mark.parametrize("change", ["deletion", "account", "edit", "repeat"])
@pytest.mark.parametrize("days", [0, 12])
def test_a_post_of_an_expired_bucket_takes_nothing_from_the_next(store, change, days):
    old, late = scored(NOON, author="a"), scored(NOON)
    store.record(old, *reposts(old, [NOON]))
    store.wait(20 * DAY)
    store.record(*reposts(old, [NOON + 20 * DAY]))  # which keeps its entry
    store.wait(days * DAY)
    store.record(late, *reposts(late, [NOON]))
    store.wait((12 - days) * DAY)
    event, added = {
        "deletion": (Deletion(key=old.key), {}),
        "account": (AccountDeletion(author="a"), {}),
        "edit": (edit_of(old, "positive"), {"positive": 1, "reach_positive": 1}),
        "repeat": (old, {"negative": 2, "reach_negative": 2}),
    }[change]
    for _ in range(2):
        store.record(event)
        for width in WIDTHS:
            assert store.counts(width) == {"negative": 1, "reach_negative": 1, **added}


def test_each_post_of_a_bucket_has_its_own_retention_and_no_more(store):
    posts = [scored(NOON, cause=f"reason {number}") for number in range(6)]
    for turn in range(10):
        for post in posts[turn : turn + 1]:
            store.record(post, *reposts(post, [NOON]))
        living = {post.key for post in posts[max(0, turn - 3) : turn + 1]}
        view = open_view(store.store)
        for width in WIDTHS:
            period = Period.covering(NOON, NOON + 1, width)
            (mood,) = view.moods([("acme", period)])
            assert (mood.negative, mood.reposts) == (len(living), len(living))
            assert {glance.key for glance in view.latest("acme", period, 9)} == living
            assert {glance.key for glance, _ in view.reposted("acme", period)} == living
        assert view.extent() == (Period(NOON, NOON + 300) if living else None)
        store.wait(10 * DAY - HOUR)


def test_what_an_earlier_release_deletes_does_not_come_back(redis_server, tmp_path):
    store = Aging(load_settings(redis={"url": redis_server.url, "prefix": tmp_path.name}))
    store.record(scored(NOON))
    store.wait(20 * DAY)
    store.record(scored(NOON))
    # It deletes both posts, and knows only the buckets' own keys.
    client, prefix = store.store.client, f"{tmp_path.name}:v1:{{0}}:"
    client.delete(*client.keys(f"{prefix}[ces]*"))
    client.hincrby(f"{prefix}position", "offset", 2)
    assert store.counts() == {}
    store.record(scored(NOON, "positive"))
    assert store.counts() == {"positive": 1}


def test_a_post_that_reposts_keep_alive_is_erased_with_its_account_and_alone(store):
    viral = scored(NOON, author="a")
    store.record(viral)
    for days in (20, 40):
        store.wait(20 * DAY)
        store.record(*reposts(viral, [NOON + days * DAY]))
    store.record(scored(NOON))
    store.record(AccountDeletion(author="a"))
    assert store.counts() == {"negative": 1}
    assert open_view(store.store).posts("acme", [viral.key]) == []
    assert open_view(store.store).extent() == Period(NOON, NOON + 300)


def test_an_emptied_bucket_starts_a_new_life(store):
    first = scored(NOON)
    store.record(first)
    store.record(Deletion(key=first.key))
    store.wait(20 * DAY)
    store.record(scored(NOON))
    store.wait(20 * DAY)
    assert store.counts() == {"negative": 1}


def test_a_shortened_retention_counts_no_repeat_twice(store):
    store.record(scored(NOON, "positive"))
    post = scored(NOON)
    for _ in range(2):
        store.wait(9 * DAY)
        store.record(post, retention=7 * DAY)
        assert store.counts()["negative"] == 1


def test_a_shortened_retention_forgets_nothing_that_a_longer_lived_bucket_counts(store):
    quiet, viral = scored(NOON, author="a"), scored(NOON)
    store.record(quiet, viral)
    later = NOON + 2 * DAY
    store.record(scored(later, author="a"), *reposts(viral, [later]), retention=7 * DAY)
    store.wait(9 * DAY)
    assert open_view(store.store).targets == {"acme": "Acme"}
    store.record(viral, AccountDeletion(author="a"), retention=7 * DAY)
    assert store.counts() == {"negative": 1}


def test_a_shortened_retention_leaves_the_position_to_outlive_the_rest(redis_server, tmp_path):
    for days in (30, 7):
        redis = {"url": redis_server.url, "prefix": tmp_path.name}
        store = Aging(load_settings(redis=redis, retention_days=days))
        store.record(scored(NOON + days * DAY))
    client = store.store.client
    assert max(client.keys(f"{tmp_path.name}:*"), key=client.ttl).endswith(b":position")


def test_reposts_that_come_again_with_their_post_count_once(store):
    post = scored(NOON)
    events = [post, *reposts(post, [NOON, NOON])]
    for _ in range(4):
        store.record(*events)
        assert store.counts() == {"negative": 1, "reach_negative": 2}
        store.wait(20 * DAY)


def test_a_repost_that_is_undone_after_a_repeat_takes_only_itself(store):
    post = scored(NOON)
    first, second = reposts(post, [NOON, NOON])
    store.record(post, first)
    store.wait(20 * DAY)
    store.record(first)
    store.wait(20 * DAY)
    store.record(post, second)
    store.record(Deletion(key=first.key))
    assert store.counts() == {"negative": 1, "reach_negative": 1}


def test_an_edit_that_reposts_keep_alive_is_erased_by_its_own_id(store):
    edit = scored(NOON, id="second", first_id="first", revision=2)
    store.record(edit)
    for days in (20, 40):
        store.wait(20 * DAY)
        store.record(*reposts(edit, [NOON + days * DAY]))
    store.record(Deletion(key="x:second"))
    assert open_view(store.store).posts("acme", [edit.key]) == []


@pytest.mark.parametrize("expired", [False, True])
def test_a_post_that_an_earlier_release_recorded_counts_once(store, expired):
    post, name = scored(NOON), layout.counts_name("acme", DAY, NOON - NOON % DAY)
    entry = layout.Value(msgspec.json.encode(layout.Entry(post)), DAY)
    counters = {} if expired else {name: layout.Counters(DAY, {"negative": 1})}
    changes = layout.Changes({layout.entry_name(post.key): entry}, counters)
    assert store.shard.apply(0, Position(1, 1), changes)
    store.record(post, scored(NOON))
    assert store.counts() == {"negative": 2}
    store.record(Deletion(key=post.key))
    assert store.counts() == {"negative": 1}


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from("ppprrdww"), st.integers(0, 2)), min_size=8, max_size=25))
def test_deleting_posts_leaves_exactly_the_others(store, steps):
    store.shard.clear()
    ages = []  # of the other posts
    posts = [scored(NOON, id=f"p{number}") for number in range(3)]
    for kind, number in steps:
        if kind == "w":
            store.wait((7 + 5 * number) * DAY + HOUR)
            ages = [age + 7 + 5 * number for age in ages]
        if kind == "w" or not ages:
            witness = scored(NOON)
            store.record(witness, *reposts(witness, [NOON]))
            ages.append(0)
        post = posts[number]
        if kind != "w":
            events = {"p": [post], "r": reposts(post, [NOON]), "d": [Deletion(key=post.key)]}
            store.record(*events[kind])
    store.record(*(Deletion(key=post.key) for post in posts))
    for waited in (0, 10, 20, 30):
        witnesses = sum(age + waited <= 30 for age in ages)
        assert store.counts() == {"negative": witnesses, "reach_negative": witnesses}
        store.wait(10 * DAY)
