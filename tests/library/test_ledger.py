"""The ledger, against a plain count of what each history should leave."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feelwire import layout
from feelwire.layout import DAY, WIDTHS, Position
from feelwire.ledger import account_for
from feelwire.records import AccountDeletion, Deletion, Opinion, Phrase, Repost, ScoredPost
from feelwire_workers.store.sqlite import SqliteStore

START = datetime(2015, 4, 30, 23, 50, tzinfo=UTC)
TARGETS = ("acme", "globex")
BUCKETS = [
    (width, start)
    for width in WIDTHS
    for start in range(
        int(START.timestamp()) // width * width, int(START.timestamp()) + 3_600, width
    )
]


def scored(number, revision=0, source="x"):
    """What a revision says depends only on its numbers; revision 2 mentions nobody."""
    opinions = tuple(
        Opinion(
            post_id=str(number),
            source=source,
            created_at=START,
            text=f"secret {number}",
            target=target.title(),
            target_id=target,
            mentions=((0, 1),),
            polarity=("negative", "positive")[(number + revision) % 2],
            confidence=1,
            score=1,
            emotion="anger",
            cue=None,
            cause=Phrase(f"secret {number}", 0, 8),
            model="m",
        )
        for target in TARGETS[: 2 - revision]
    )
    return ScoredPost(
        source=source,
        id=str(number),
        created_at=START + timedelta(minutes=7 * number),
        revision=revision,
        author=f"author{number % 3}",
        opinions=opinions,
    )


def repost(number):
    when = START + timedelta(minutes=4 * number)
    return Repost(source="x", id=f"r{number}", original=f"x:{number % 5}", created_at=when)


histories = st.lists(
    st.one_of(
        st.builds(scored, st.integers(0, 4), st.integers(0, 2)),
        st.builds(scored, st.integers(0, 4), st.integers(0, 1)),
        st.builds(repost, st.integers(0, 12)),
        st.integers(0, 9).map(lambda number: Deletion(key=f"x:{number}")),
        st.integers(0, 12).map(lambda number: Deletion(key=f"x:r{number}")),
        st.integers(0, 7).map(lambda number: AccountDeletion(author=f"author{number}")),
    ),
    max_size=30,
)


def record(shard, events):
    offset = shard.position().offset
    changes, repairs = account_for(events, shard, offset, 30 * DAY)
    assert shard.apply(offset, Position(offset + len(events)), changes)
    return repairs


def survivors(events):
    gone = {e.key for e in events if isinstance(e, Deletion)}
    closed = {e.author for e in events if isinstance(e, AccountDeletion)}
    posts = sorted((e for e in events if isinstance(e, ScoredPost)), key=lambda e: e.revision)
    return {p.key: p for p in posts if p.key not in gone and p.author not in closed}


def expected_counts(events):
    posts, counts = survivors(events), Counter()
    reposts = {e for e in events if isinstance(e, Repost) and e.original in posts}
    reposts = {e for e in reposts if Deletion(key=e.key) not in events}
    for event in [*posts.values(), *reposts]:
        time = int(event.created_at.timestamp())
        post = posts[event.original] if event in reposts else event
        for opinion in post.opinions:
            fields = (
                [f"reach_{opinion.polarity}"] if event in reposts else [opinion.polarity, "anger"]
            )
            for width in WIDTHS:
                counts.update((opinion.target_id, width, time - time % width, f) for f in fields)
    return counts


def stored_counts(shard):
    """The counters, having checked that the rankings tell the same story."""
    counts = Counter()
    for cell in [(target, *bucket) for target in TARGETS for bucket in BUCKETS]:
        (amounts,) = shard.totals([[layout.counts_name(*cell)]])
        counts.update({(*cell, field): amount for field, amount in amounts.items()})
        for polarity in ("negative", "positive"):
            names = [layout.sample_name(*cell, polarity), layout.shared_name(*cell, polarity)]
            sample, shared = shard.rankings(names, 99)
            assert len(sample) == amounts.get(polarity, 0)
            assert -sum(score for _, score in shared) == amounts.get(f"reach_{polarity}", 0)
    return counts


@pytest.fixture(scope="module")
def shard(tmp_path_factory):
    return SqliteStore(tmp_path_factory.mktemp("ledger")).shard(0)


@settings(max_examples=120)
@given(histories, st.integers(1, 30))
def test_any_order_and_batching_counts_each_post_once(shard, events, batch_size):
    shard.clear()
    topic = {}
    for first in range(0, len(events), batch_size):
        batch = events[first : first + batch_size]
        topic |= {e.key: e for e in batch if isinstance(e, ScoredPost | Deletion)}
        topic |= {repair.key: repair for repair in record(shard, batch)}
    assert stored_counts(shard) == expected_counts(events)
    # With the repairs, the topic's latest values agree with the store.
    live = {key: e.revision for key, e in topic.items() if not isinstance(e, Deletion)}
    assert live == {key: post.revision for key, post in survivors(events).items()}
    record(shard, events)
    assert stored_counts(shard) == expected_counts(events)


@settings(max_examples=150)
@given(histories, st.randoms())
def test_repairs_end_with_the_topic_right_whenever_they_arrive(shard, events, chance):
    """Each comes back among later events, some twice, and the store may be rebuilt meanwhile."""
    shard.clear()
    waiting, topic, offset = list(events), [], 0
    for _ in range(400):
        arrived = chance.randint(1, 4)
        topic, waiting = topic + waiting[:arrived], waiting[arrived:]
        if len(topic) < len(events) and chance.random() > 0.9:
            shard.clear()
            offset = 0
        batch = topic[offset : offset + chance.randint(1, 6)]
        offset += len(batch)
        for repair in record(shard, batch) * chance.randint(1, 2):
            is_post = not isinstance(repair, Deletion)
            again = scored(int(repair.id), repair.revision) if is_post else repair
            waiting.insert(chance.randint(0, len(waiting)), again)
        if not batch:
            break
    assert (waiting, offset) == ([], len(topic))
    latest = {e.key: e for e in topic if isinstance(e, ScoredPost | Deletion)}
    assert {key: e for key, e in latest.items() if isinstance(e, ScoredPost)} == survivors(events)
    assert stored_counts(shard) == expected_counts(events)
    shard.clear()
    last = {event.key: offset for offset, event in enumerate(topic)}
    record(shard, [topic[offset] for offset in sorted(last.values())])  # as compaction leaves it
    assert stored_counts(shard) == expected_counts(events)


def test_a_deleted_post_leaves_no_text_in_the_database(tmp_path):
    store = SqliteStore(tmp_path)
    record(store.shard(0), [scored(1), scored(2), repost(1), repost(2)])
    record(store.shard(0), [Deletion(key="x:1")])
    store._database._connection.close()
    saved = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"secret 2" in saved
    assert b"secret 1" not in saved


def test_ids_that_differ_in_their_last_digit_are_two_posts(shard):
    shard.clear()
    twins = [msgspec.structs.replace(scored(0), id=f"123456789012345678{d}") for d in "12"]
    record(shard, twins)
    assert stored_counts(shard)[("acme", *BUCKETS[0], "negative")] == 2


def test_only_unseen_bluesky_deletions_are_forgotten_early(shard):
    shard.clear()
    events = [
        scored(1, source="bluesky"),
        *(Deletion(key=k) for k in ("bluesky:1", "bluesky:2", "x:3")),
    ]
    values = account_for(events, shard, shard.position().offset, 30 * DAY).changes.values
    assert [value.life // DAY for value in values.values()] == [31, 3, 31]
