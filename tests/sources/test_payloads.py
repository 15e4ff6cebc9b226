import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feelwire.records import AccountDeletion, Deletion
from feelwire_workers.incoming import BadRow, Draft, Notice
from tests.sources.support import NOON, iso, items_of, json_lines, skeet, v1, v2

WHEN = datetime.fromtimestamp(NOON, UTC)
WHOLE, CUT = "Acme looks fine until you plug it in", "RT @kim: Acme looks fine…"
RETWEET = [{"type": "retweeted", "id": "1"}]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("payloads")
    return lambda *rows: items_of(folder, json_lines(rows), input_format="jsonl")


@pytest.mark.parametrize(
    "row",
    [
        v1(1, "cut…", extended_tweet={"full_text": WHOLE}),
        v1(1, None, full_text=WHOLE),
        {"tweet": v1(1, WHOLE)},
        {"statuses": [v1(1, WHOLE)]},
        {"data": v2(1, "cut…", note_tweet={"text": WHOLE})},
        {"data": [v2(1, "cut…", note_post={"text": WHOLE})], "meta": {"result_count": 1}},
        v2(1, WHOLE, edit_history_tweet_ids=["1"]),
        v1(2, CUT, retweeted_status=v1(1, "cut…", extended_tweet={"full_text": WHOLE})),
        {"data": v2(2, CUT, referenced_tweets=RETWEET), "includes": {"tweets": [v2(1, WHOLE)]}},
        {"data": v2(2, CUT, referenced_posts=RETWEET), "includes": {"posts": [v2(1, WHOLE)]}},
        v2(2, CUT, referenced_tweets=[RETWEET[0] | v2(1, WHOLE)]),
    ],
)
def test_every_shape_of_x_gives_the_whole_text(read, row):
    (draft,) = read(row)
    assert (draft.source, draft.id, draft.text, draft.created_at) == ("x", "1", WHOLE, WHEN)
    assert draft.repost_id == ("2" if CUT[:6] in json.dumps(row) else None)


def test_a_retweet_without_its_original_ranks_below_it(read):
    cut, whole = read({"data": v2(2, CUT, referenced_tweets=RETWEET)}, {"data": v2(1, WHOLE)})
    assert (cut.id, cut.text, cut.author_name) == ("1", "Acme looks fine…", "kim")
    assert cut.revision < whole.revision


def test_a_quote_is_a_post_of_its_own(read):
    quote = v2(2, "look", referenced_tweets=[{"type": "quoted", "id": "1"}])
    (draft,) = read({"data": quote, "includes": {"tweets": [v2(1, WHOLE)]}})
    assert (draft.id, draft.text, draft.repost_id) == ("2", "look", None)


def test_only_x_is_unescaped_and_only_once(read):
    text = "&lt;3 &amp;lt; &copy"
    drafts = read(v1(1, text), skeet(1, text), {"id": "1", "text": text, "author_id": "7"})
    assert [draft.text for draft in drafts] == ["<3 &lt; &copy", text, text]


def test_versions_share_a_key_and_are_ordered(read):
    drafts = read(
        *({"data": v2(n, "a", edit_history_tweet_ids=["5", "6", "7"])} for n in (5, 6, 7))
    )
    assert [(d.first_id, d.revision) for d in drafts] == [(None, 1), ("5", 2), ("5", 3)]


def test_notices_and_deletions(read):
    *notices, first, second, account, bare = read(
        {"limit": {"track": 5}},
        {"meta": {"result_count": 0}},
        {"errors": [{"title": "operational-disconnect"}]},
        {"did": "did:plc:a", "time_us": 1, "kind": "identity"},
        {"delete": {"status": {"id": 1, "id_str": "1"}}},
        {"data": {"delete": {"tweet": {"id": "1"}}}},
        {"data": {"user_delete": {"user": {"id": "7"}}}},
        {"user_delete": {"user": {"id": "7"}}},
    )
    assert notices == [Notice()] * 4
    assert first == second == Deletion(key="x:1")
    assert account == bare == AccountDeletion(author=read(v1(1, "a"))[0].author())


def test_a_bad_post_in_a_page_stands_alone(read):
    _, one, bad, three = read({"text": "a"}, {"data": [v2(1, "a"), v2(2, 5), v2(3, "c")]})
    assert (one.id, bad.line, three.id) == ("1", 2, "3")


@pytest.mark.parametrize(
    ("row", "english"),
    [
        (v1(1, "a", lang="es"), False),
        (v1(1, "a", lang="und"), True),
        (v1(1, "a", lang="qme"), True),
        (skeet(1, "a", langs=["ja", "en-GB"]), True),
        (skeet(1, "a", langs=["ja"]), False),
        (skeet(1, "a", langs=7), True),
        ({"text": "a", "Language": "English"}, True),
        ({"text": "a", "lang": "fr_FR"}, False),
        ({"text": "a", "lang": None}, True),
    ],
)
def test_languages(read, row, english):
    assert read(row)[0].english is english


@pytest.mark.parametrize(
    ("claimed", "believed"),
    [
        (iso(NOON - 600), NOON - 600),
        (iso(NOON + 600), NOON),
        ("0001-01-01T00:00:00+14:00", NOON),
        ("2027-01-05T11:00:00", NOON),
        (["soon"], NOON),
    ],
)
def test_bluesky_dates_are_distrusted(read, claimed, believed):
    assert read(skeet(1, "a", createdAt=claimed))[0].created_at.timestamp() == believed


def test_both_jetstream_formats_agree(read):
    old = skeet(1, "a")
    payload = old["commit"] | {"did": old["did"], "time": iso(NOON), "seq": 9}
    first, second = read(old, {"$type": "message", "payload": payload})
    assert isinstance(first, Draft)
    assert first == second


def test_half_an_emoji_and_nan_cost_no_post(read):
    half, nan = read(v1(1, "Acme \ud83d"), {"id": float("nan"), "text": "Acme"})
    assert (half.text, nan.text) == ("Acme ?", "Acme")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"text": "a" * 25_001}, "25,000"),
        ({"id": "1" * 401, "text": "a"}, "400"),
        ('{"text": "a", "x": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested"),
        ("x" * 8_000_001, "8,000,000"),
        (v1(1, "a", created_at="yesterday"), "date"),
        ({"data": v2(1, "a", created_at="9999-12-31T00:00:00Z")}, "date"),
        (skeet(1, "a", at=9e9), "time"),
        (v1(1, "a", user="kim"), "user"),
        ({"id": 1}, "no text column"),
        ([1], "object"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_named_and_the_rest_go_on(read, row, cause):
    bad, good = read(row, {"text": "next"})
    assert (bad.line, good.text) == (1, "next")
    assert cause in bad.reason


KEYS = st.sampled_from(
    [
        *("id", "id_str", "text", "data", "includes", "tweets", "user", "created_at", "lang"),
        *("retweeted_status", "referenced_tweets", "type", "delete", "status", "did", "commit"),
        *("time_us", "record", "payload", "edit_history_tweet_ids", "date", "time"),
    ]
)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5) | st.just("retweeted"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


@given(
    st.sampled_from([{}, v1(1, "a"), {"data": v2(1, "a")}, skeet(1, "a"), {"text": "a"}]),
    st.dictionaries(KEYS, VALUES, max_size=3),
)
def test_any_object_has_an_outcome(read, base, changes):
    items = read(base | changes)
    assert items
    assert all(isinstance(i, Draft | BadRow | Notice | Deletion) for i in items)
