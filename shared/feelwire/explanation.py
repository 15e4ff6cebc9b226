"""Says what a spike is about: its size, its emotion, its rising reasons and its examples."""

from collections import Counter

from feelwire.alerts import Alert, RisingReason, incident_id
from feelwire.layout import DAY
from feelwire.periods import Period, moment
from feelwire.records import Emotion
from feelwire.spikes import Spike
from feelwire.view import View
from feelwire.view.results import Mood

_REASONS = 3
_KEYS_PER_REASON = 10
_EXAMPLES = 9  # some to spare, for those that are deleted later


def alert_for(view: View, target_id: str, spike: Spike, live: bool) -> Alert:
    period = spike.period
    (mood,) = view.moods([(target_id, period)])
    if spike.trigger == "viral":
        reposted = view.reposted(target_id, period, "negative")[:_EXAMPLES]
        glances, size = [glance for glance, _ in reposted], sum(n for _, n in reposted[:1])
        reasons = [RisingReason(1, 0, False, (g.key,)) for g in glances[:1] if g.cause]
        felt = [glance.emotion for glance in glances[:1]]
    else:
        (sample,) = view.samples([(target_id, period, "negative")])
        glances = [glance for glance, _ in sample]
        size, reasons = mood.negative, _rising(view, target_id, period)
        felt = [glance.emotion for glance in glances]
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
        emotion=_main(felt),
        reasons=tuple(reasons),
        examples=tuple(dict.fromkeys([*typical, *(g.key for g in glances)]))[:_EXAMPLES],
        live=live,
    )


def _rising(view: View, target_id: str, period: Period) -> list[RisingReason]:
    """Against the day before: the half hour before a spike holds too few posts to go by."""
    stored_from = next(iter(view.days(target_id)), period.start)
    before = Period(max(stored_from, period.start - DAY), period.start)
    reasons = sorted(view.reasons(target_id, period, "negative", before), key=lambda r: -r.rise)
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
