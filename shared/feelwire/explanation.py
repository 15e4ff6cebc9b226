"""Says what a spike is about: its size, its emotion, its rising reasons and its examples."""

from collections import Counter

from feelwire.alerts import Alert, RisingReason, incident_id
from feelwire.layout import DAY
from feelwire.periods import Period, moment
from feelwire.records import Emotion
from feelwire.spikes import Spike
from feelwire.view import View
from feelwire.view.ranking import rank_reasons
from feelwire.view.results import Mood
from feelwire.view.samples import Drawn

_REASONS = 3
_KEYS_PER_REASON = 10
_EXAMPLES = 9  # some to spare, for those that are deleted later


def alert_for(view: View, target_id: str, spike: Spike, live: bool) -> Alert:
    period = spike.period
    (mood,) = view.moods([(target_id, period)])
    if spike.trigger == "viral":
        reposted = view.reposted(target_id, period, "negative")[:1]
        glances, size = [glance for glance, _ in reposted], sum(n for _, n in reposted)
        reasons = [RisingReason(1, 0, False, (g.key,)) for g in glances if g.cause]
    else:
        (sample,) = view.samples([(target_id, period, "negative")])
        glances = [glance for glance, _ in sample]
        size, reasons = mood.negative, _rising(view, target_id, spike, sample)
    # The most typical post of each reason, then the next most typical.
    typical = [
        key for rank in range(3) for reason in reasons for key in reason.keys[rank : rank + 1]
    ]
    return Alert(
        id=incident_id(target_id, period.start),
        target=view.name(target_id),
        target_id=target_id,
        trigger=spike.trigger,
        start=moment(period.start),
        end=moment(period.end),
        size=size,
        usual=round(spike.usual, 1),
        negative_share=_negative_share(mood),
        usual_negative_share=round(spike.usual_share, 3),
        emotion=_main([glance.emotion for glance in glances]),
        reasons=tuple(reasons),
        examples=tuple(dict.fromkeys([*typical, *(g.key for g in glances)]))[:_EXAMPLES],
        live=live,
    )


def _rising(view: View, target_id: str, spike: Spike, sample: list[Drawn]) -> list[RisingReason]:
    """Against the usual number of complaints, shared among reasons as they were the day before."""
    start = spike.period.start
    (before,) = view.samples([(target_id, Period(start - DAY, start), "negative")])
    scale = spike.usual / max(sum(drawn.weight for drawn in before), 1)
    reasons = rank_reasons(view.name(target_id), "negative", sample, before, scale)
    reasons.sort(key=lambda reason: -reason.rise)
    return [
        RisingReason(r.posts, r.before, r.estimated, tuple(r.keys[:_KEYS_PER_REASON]))
        for rank, r in enumerate(reasons[:_REASONS])
        if r.rise > (1 if rank else 0)
    ]


def _negative_share(mood: Mood) -> float:
    return round(mood.negative / max(mood.posts, 1), 3)


def _main(emotions: list[Emotion]) -> Emotion:
    felt = Counter(emotion for emotion in emotions if emotion != "none")
    return felt.most_common(1)[0][0] if felt else "none"
