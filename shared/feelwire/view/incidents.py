"""Puts words to an alert, from those of its posts that still exist."""

from collections.abc import Mapping

from feelwire.alerts import Alert
from feelwire.layout import Entry
from feelwire.view.results import Incident, Reason, shown_posts

EXAMPLES = 3


def keys_of(alert: Alert) -> list[str]:
    return [*alert.examples, *(key for reason in alert.reasons for key in reason.keys)]


def tell(alert: Alert, target: str, entries: Mapping[str, Entry]) -> Incident:
    posts = shown_posts(alert.target_id, keys_of(alert), entries)
    # No other post may pass for the viral one, least of all once that is deleted.
    examples = alert.examples[:1] if alert.trigger == "viral" else alert.examples
    reasons = []
    for rising in alert.reasons:
        causes = {
            key: text for key in rising.keys if key in posts and (text := posts[key].cause_text)
        }
        if causes:
            label = next(iter(causes.values()))
            counts = rising.posts, rising.usual, rising.estimated
            reasons.append(Reason(label, "negative", *counts, list(causes)))
    return Incident(
        id=alert.id,
        target=target,
        target_id=alert.target_id,
        trigger=alert.trigger,
        headline=_headline(alert),
        start=alert.start,
        end=alert.end,
        size=alert.size,
        usual=alert.usual,
        negative_share=alert.negative_share,
        usual_negative_share=alert.usual_negative_share,
        emotion=alert.emotion,
        reasons=reasons,
        examples=[posts[key] for key in examples if key in posts][:EXAMPLES],
    )


def _headline(alert: Alert) -> str:
    minutes = round((alert.end - alert.start).total_seconds() / 60)
    length = f"{minutes} minutes" if minutes < 120 else f"{round(minutes / 60)} hours"
    if alert.trigger == "viral":
        return f"One negative post was reposted {alert.size:,} times in {length}"
    usual = "fewer than 1" if alert.usual < 1 else f"{alert.usual:,.0f}"
    return f"{alert.size:,} negative posts in {length}, against {usual} usually"
