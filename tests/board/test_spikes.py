"""The test itself, on seeded counts. benchmarks/spikes.py measures its rates."""

from types import SimpleNamespace

import numpy as np
import pytest

from feelwire.layout import DAY, FIVE_MINUTES, HOUR
from feelwire.periods import Period
from feelwire.spikes import THRESHOLDS, Counts, find_spikes

DAYS = 12
AT = 10 * 288 + 150  # a bucket of the eleventh day


def traffic(posts_a_day, seed=0, share=0.4):
    """Negative posts, other posts and reposts in each five minutes, with a daily rhythm."""
    buckets = np.arange(DAYS * 288)
    rates = posts_a_day / 288 * (1 + 0.8 * np.sin(buckets * np.pi / 144))
    return (
        np.random.default_rng(seed).poisson([rates * share, rates * (1 - share), rates * 0]) * 1.0
    )


def spikes(counts, sensitivity="normal", period=None, top=None, novelty=0):
    hourly = Counts(0, *counts.reshape(3, -1, 12).sum(axis=2))

    def top_reposts(window):
        return top or counts[2, window.start // FIVE_MINUTES : window.end // FIVE_MINUTES].sum()

    period = period or Period(0, DAYS * DAY)

    def novelty_of(window):
        return novelty if 0 < window.end // FIVE_MINUTES - AT <= 6 else 0

    evidence = SimpleNamespace(top_reposts=top_reposts, novelty=novelty_of)
    return list(find_spikes(hourly, Counts(0, *counts), period, THRESHOLDS[sensitivity], evidence))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("posts_a_day", [5, 300, 3_000, 300_000])
def test_a_burst_is_one_spike_and_ordinary_days_are_none(posts_a_day, seed):
    counts = traffic(posts_a_day, seed)
    assert spikes(counts) == []
    usual = traffic(posts_a_day * 1e6)[0, AT : AT + 6].sum() / 1e6
    counts[0, AT : AT + 6] += max(15, usual / 2)
    (spike,) = spikes(counts)
    assert spike.trigger == "surge"
    assert spike.period == pytest.approx((AT * FIVE_MINUTES, (AT + 6) * FIVE_MINUTES), abs=600)
    assert spike.usual == pytest.approx(usual, rel=0.3, abs=1)


@pytest.mark.parametrize("factors", [(10, 10), (1, 10), (1, 0)], ids=["all", "praise", "silence"])
def test_busy_or_quiet_hours_without_more_complaint_are_no_spike(factors):
    counts = traffic(3_000)
    for row, factor in enumerate(factors):
        counts[row, AT : AT + 6] = round(factor * 3_000 / 288 * (0.4, 0.6)[row])
    assert spikes(counts) == []


@pytest.mark.parametrize("factor", [3, 10])
def test_a_surge_of_all_posts_at_the_usual_share_is_seldom_a_spike(factor):
    found = 0
    for seed in range(40):
        counts = traffic(3_000, seed)
        counts[:, AT : AT + 6] = traffic(3_000 * factor, seed)[:, AT : AT + 6]
        found += len(spikes(counts))
    assert found <= 1


def test_the_more_the_other_posts_rise_the_newer_the_reasons_must_be():
    counts = traffic(3_000, share=0.6)
    counts[:2, AT : AT + 6] = [[14], [9]]
    assert [len(spikes(counts, novelty=novelty)) for novelty in (2.5, 4)] == [0, 1]


def test_a_modest_rise_is_a_spike_only_if_its_reasons_are_new():
    counts = traffic(3_000)
    counts[:2, AT : AT + 6] += [[6], [3]]
    assert [len(spikes(counts, novelty=novelty)) for novelty in (0, 6)] == [0, 1]


def test_new_reasons_are_no_spike_without_a_rise_or_amid_praise():
    counts = traffic(3_000)
    assert spikes(counts, novelty=20) == []
    counts[:2, AT : AT + 6] += [[10], [60]]
    assert spikes(counts, novelty=20) == []


@pytest.mark.parametrize("seed", range(8))
def test_a_cold_start_and_the_end_of_an_outage_are_no_spike(seed):
    counts = traffic(30_000, seed, share=0.7)
    counts[:, 3_000 : 3_008 + 2 * seed] = 0
    counts[:, :100] = counts[:, 1_000:1_100] = counts[:, 2_000:2_600] = 0
    assert spikes(counts) == []


def test_a_burst_is_found_in_the_third_hour():
    counts = traffic(3_000)
    counts[:, : AT - 30] = 0
    counts[0, AT : AT + 6] += 30
    assert len(spikes(counts)) == 1


def test_a_slow_rise_that_lasts_for_hours_is_one_spike():
    counts = traffic(3_000)
    counts[0, AT : AT + 120] += np.linspace(0, 40, 120).round()
    assert len(spikes(counts)) == 1


def test_two_bursts_hours_apart_are_two_and_each_belongs_to_one_period():
    counts = traffic(1_000)
    counts[0, AT : AT + 6] += 15
    counts[0, AT + 48 : AT + 54] += 15
    hours = [Period(hour, hour + HOUR) for hour in range(10 * DAY, 11 * DAY, HOUR)]
    assert len(spikes(counts)) == 2
    assert [spike for hour in hours for spike in spikes(counts, period=hour)] == spikes(counts)


def test_sensitivity_sets_how_small_a_spike_may_be():
    counts = traffic(20)
    for day, posts in enumerate((9, 18, 60)):
        counts[0, AT - 3 * 288 * (2 - day)] += posts
    assert [len(spikes(counts, level)) for level in ("low", "normal", "high")] == [1, 2, 3]


def test_one_viral_post_is_an_incident_and_many_modest_ones_are_not():
    counts = traffic(300)
    counts[2, AT : AT + 10] = 40
    (spike,) = spikes(counts)
    assert (spike.trigger, spike.period.length) == ("viral", 10 * FIVE_MINUTES)
    assert spikes(counts, top=30) == []
    counts[2] += 40  # a target whose critics are always reposted that much
    assert spikes(counts) == []


def test_a_viral_post_and_the_surge_that_follows_are_one_incident():
    counts = traffic(300)
    counts[2, AT : AT + 6] = 60
    counts[0, AT + 5 : AT + 11] += 15
    assert [spike.trigger for spike in spikes(counts)] == ["viral"]
