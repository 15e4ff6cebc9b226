"""The alert stage and its webhooks."""

import json
import random
import time
from functools import partial

import pytest
import redis
from msgspec.structs import replace
from structlog.testing import capture_logs

from deploy.local.waiting import wait_until
from feelwire.layout import DAY, HOUR
from feelwire.records import Deletion
from feelwire_workers.alerting import webhook
from feelwire_workers.settings import load_settings
from feelwire_workers.settings.board import AlertSettings
from feelwire_workers.stages import alert
from tests.board.support import BAGS, HOLD, NOON, Deployment, burst, ordinary, reposts, scored


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(alert, "RECENT_SECONDS", 0.05)
    monkeypatch.setattr(alert, "PAST_SECONDS", 0.05)
    monkeypatch.setattr(alert, "_REST_PER_WORK", 1)
    monkeypatch.setattr(webhook, "FIRST_WAIT", 0.02)


until = partial(wait_until, what="the scorer", seconds=30, pause=0.05)


def hooked(settings, hook, **more):
    alerts = AlertSettings(webhook=hook.url, **more)
    return Deployment(settings.model_copy(update={"alerts": alerts}))


def happening_now(**options):
    now = int(time.time())
    return ordinary(now, target=options.get("target", "Acme")) + burst(
        now - 600, 40, 590, **options
    )


def test_an_archive_gives_the_same_alerts_in_any_order_and_however_interrupted(tmp_path, hook):
    posts = ordinary(NOON + 2 * DAY, 80) + burst(NOON) + burst(NOON + DAY + 12 * HOUR - 600)
    whole = hooked(load_settings(state=tmp_path / "whole"), hook).record(posts)
    random.Random(0).shuffle(posts)
    resumed = hooked(load_settings(state=tmp_path / "resumed"), hook)
    resumed.publish(posts[:500])
    with resumed.running(archive=True):
        until(lambda: resumed.store.shard(0).position().offset == 500)
        time.sleep(0.3)
    resumed.record(posts[500:]).record(posts)
    assert resumed.raised() == whole.raised()
    assert [(a["start"], a["size"], a["live"]) for a in whole.raised()] == [
        ("2015-03-01T12:00:00Z", 61, False),
        ("2015-03-02T23:50:00Z", 61, False),
    ]
    assert hook.calls == []


def test_an_alert_names_what_rose_and_forgets_deleted_posts(embedded):
    angry = burst(NOON)
    view = embedded.record(ordinary(NOON + HOUR) + angry).view
    incident = view.incidents(view.alerts("acme"))[0]
    assert incident.headline == "61 negative posts in 20 minutes, against fewer than 1 usually"
    assert [(r.text in BAGS, r.posts) for r in incident.reasons] == [(True, 60)]
    assert (incident.emotion, len(incident.examples)) == ("anger", 3)
    assert not any(cause in json.dumps(embedded.raised()) for cause in BAGS)

    first = incident.examples[0].key
    view = embedded.record([Deletion(key=first)]).view
    examples = [post.key for post in view.incidents(view.alerts("acme"))[0].examples]
    assert len(examples) == 3
    assert first not in examples
    view = embedded.record([Deletion(key=post.key) for post in angry]).view
    assert not any(cause in repr(view.incidents(view.alerts("acme"))[0]) for cause in BAGS)


def test_a_viral_post_is_the_first_example(embedded):
    post = scored(NOON - 5 * HOUR, cause=BAGS[0], emotion="disgust")
    view = embedded.record([*ordinary(NOON), post, *reposts(post, range(NOON, NOON + 900, 3))]).view
    incident = view.incidents(view.alerts("acme"))[0]
    assert (incident.trigger, incident.size, incident.emotion) == ("viral", 300, "disgust")
    assert (incident.examples[0].key, incident.reasons[0].text) == (post.key, BAGS[0])


def test_no_other_post_passes_for_the_viral_one(embedded):
    viral, other = (scored(NOON - 5 * HOUR, cause=cause) for cause in BAGS[:2])
    shared = reposts(viral, range(NOON, NOON + 900, 3)) + reposts(other, [NOON] * 5)
    view = embedded.record([*ordinary(NOON), viral, other, *shared]).view
    assert [post.key for post in view.incidents(view.alerts("acme"))[0].examples] == [viral.key]
    view = embedded.record([Deletion(key=viral.key)]).view
    assert view.incidents(view.alerts("acme"))[0].examples == []


def test_the_old_posts_that_retweets_bring_are_no_past_to_compare_with(embedded):
    brought = ordinary(NOON - HOUR) + burst(NOON - HOUR)
    shared = [repost for post in brought for repost in reposts(post, [NOON])]
    shared += reposts(brought[0], range(NOON, NOON + 3 * HOUR, 20))
    steady = ordinary(NOON + 4 * HOUR, 4) + burst(NOON, 160, 4 * HOUR)
    assert embedded.record(brought + shared + steady).raised() == []
    (raised,) = embedded.record(burst(NOON + 3 * HOUR, 200)).raised()
    assert raised["start"] == "2015-03-01T15:00:00Z"


def test_on_its_first_day_a_target_s_usual_complaint_is_not_called_rising(embedded):
    steady = burst(NOON + 8 * HOUR, 720, 3 * HOUR, causes=HOLD)
    steady += [scored(post.created_at.timestamp(), "neutral") for post in steady]
    view = embedded.record(steady + burst(NOON + 10 * HOUR, 200)).view
    (incident,) = view.incidents(view.alerts("acme"))
    assert incident.reasons[0].text in BAGS
    assert sum(reason.rise for reason in incident.reasons) == pytest.approx(200, abs=10)


def test_a_live_incident_calls_the_webhook_once_across_growth_and_restarts(settings, hook):
    deployment = hooked(settings, hook, board_url="https://board.example/")
    hook.statuses = [500, 429]
    with deployment.running():
        deployment.publish(happening_now())
        until(lambda: len(hook.calls) == 3)
        deployment.publish(burst(int(time.time()) - 60, 100, 60))
        time.sleep(0.5)
    deployment.record(archive=False)
    (raised,) = deployment.raised()
    assert [body["id"] for _, body in hook.calls] == [raised["id"]] * 3
    body = hook.calls[-1][1]
    assert (body["target"], body["board"]) == ("Acme", "https://board.example/#target=acme")
    assert body["reasons"][0]["text"] in BAGS
    assert len(body["examples"]) == 3


def test_two_leaders_and_a_redis_flush_still_give_one_alert(server_settings, redis_server, hook):
    deployment = hooked(server_settings, hook).record(happening_now(), archive=False)
    (before,) = deployment.view.alerts(None)
    with deployment.running(), hooked(server_settings, hook).running():
        redis.from_url(redis_server.url).flushall()
        assert until(lambda: deployment.view.alerts(None)) == [before]
        deployment.publish(happening_now(target="Globex"))
        until(lambda: deployment.view.alerts("globex"))
        time.sleep(1)
    assert [raised["target"] for raised in deployment.raised()] == ["Acme", "Globex"]
    assert [body["target"] for _, body in hook.calls].count("Acme") == 1


def test_nothing_is_repeated_when_kafka_shows_a_write_late(server_settings, hook, request):
    deployment = hooked(server_settings, hook)
    deployment.publish(happening_now() + happening_now(target="Globex"))
    request.getfixturevalue("late_commits")
    for _ in range(2):
        deployment.record(archive=False)
        assert len(deployment.view.alerts(None)) == len(hook.calls) == 2
    assert len(deployment.raised()) == 2


def test_a_call_that_a_restart_cut_off_is_made_afterwards(embedded_settings, hook, monkeypatch):
    monkeypatch.setattr(webhook, "FIRST_WAIT", 60)
    hook.statuses = [503]
    deployment = hooked(embedded_settings, hook).record(happening_now(), archive=False)
    deployment.record(archive=False).record(archive=False)
    assert len(hook.calls) == 2


def test_a_scorer_that_leads_again_hours_later_repeats_no_call(
    embedded_settings, hook, monkeypatch
):
    deployment = hooked(embedded_settings, hook)
    deployment.record(happening_now() + happening_now(target="Globex"))
    first, second = (replace(found, live=True) for found in deployment.view.alerts(None))
    former, leader = (
        webhook.Webhooks(
            AlertSettings(), deployment.bus, deployment.bus.writer(), lambda _: hook.url
        )
        for _ in range(2)
    )

    def tell(found):
        return deployment.view.incidents([found])[0]

    now = time.time()
    former.offer(first, now)
    for found, raised_at in ((first, now), (second, now + 3 * HOUR)):
        monkeypatch.setattr(time, "time", lambda at=raised_at: at)
        leader.offer(found, raised_at)
        leader.deliver_next(tell)
    former.deliver_next(tell)
    assert [body["id"] for _, body in hook.calls] == [first.id, second.id]


def test_a_running_scorer_finds_backfilled_incidents_and_tells_no_webhook(embedded_settings, hook):
    deployment, late = hooked(embedded_settings, hook), int(time.time()) - 3 * HOUR
    with deployment.running():
        deployment.publish(ordinary(NOON) + burst(NOON) + ordinary(late) + burst(late))
        until(lambda: len(deployment.raised()) == 2)
        time.sleep(0.3)
    assert hook.calls == []


def test_each_target_has_its_own_sensitivity_muting_and_webhook(tmp_path, hook):
    watchlist = tmp_path / "targets.toml"
    watchlist.write_text(
        '[[target]]\nname = "Muted"\nmuted = true\n'
        '[[target]]\nname = "Calm"\nsensitivity = "low"\n'
        f'[[target]]\nname = "Own"\nwebhook = "{hook.url}/own"\n'
    )
    now, posts = int(time.time()), []
    for target in ("Muted", "Calm", "Own", "Acme"):
        posts += ordinary(now, target=target) + burst(now - 400, 20, 390, target)
    hooked(load_settings(state=tmp_path, watchlist=watchlist), hook).record(posts, archive=False)
    called = {body["target"]: path for path, body in hook.calls}
    assert called == {"Own": "/secret-path/own", "Acme": "/secret-path"}


def test_a_post_cannot_ping_anyone_in_slack(embedded_settings, hook):
    ping = "<!channel> <@U012> @here & <http://a.example|b>"
    deployment = hooked(embedded_settings, hook, webhook_format="slack")
    deployment.record(happening_now(causes=[ping], target="<!everyone>"), archive=False)
    ((_, body),) = hook.calls
    texts = [body["text"], *(b["text"]["text"] for b in body["blocks"] if "text" in b)]
    assert sum("&lt;!channel&gt;" in text for text in texts) == 4
    assert not any("<" in text or "@here" in text for text in texts)


def test_slack_is_told_of_a_viral_post_s_reason_without_a_count(embedded_settings, hook):
    now = int(time.time())
    post = scored(now - HOUR, cause=BAGS[0])
    deployment = hooked(embedded_settings, hook, webhook_format="slack")
    deployment.record([*ordinary(now), post, *reposts(post, range(now - 300, now))], archive=False)
    ((_, body),) = hook.calls
    headline, why, quoted = (block["text"]["text"] for block in body["blocks"] if "text" in block)
    assert "reposted 300 times" in headline
    assert why == f"Why:\n• {BAGS[0]}"
    assert BAGS[0] in quoted


def test_a_refused_call_is_given_up_without_logging_the_address(embedded_settings, hook):
    hook.statuses = [404]
    with capture_logs() as logs:
        hooked(embedded_settings, hook).record(happening_now(), archive=False).record(archive=False)
    assert len(hook.calls) == 1
    assert "status 404" in str(logs)
    assert "secret-path" not in str(logs)
