"""The value of the `alerts` topic, and where the store keeps it."""

import hashlib
from collections.abc import Iterable
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from feelwire.layout import Changes, Ranking, Value
from feelwire.records import Emotion, Name, Record, Time

Trigger = Literal["surge", "viral"]
TRIGGERS: tuple[Trigger, ...] = get_args(Trigger)

SHARD = "alerts"
LISTED_LIMIT = 10_000


class RisingReason(Struct, frozen=True):
    posts: int
    usual: float
    estimated: bool  # counted on a sample
    keys: tuple[Name, ...]  # the first of these posts that still exists names the reason


class Alert(Record, frozen=True, kw_only=True, tag="alert"):
    """One incident, as it stood when it was found. It holds no word of any post, only keys."""

    id: Name
    target: Name
    target_id: Name
    trigger: Trigger  # many negative posts, or one that is much reposted
    start: Time
    end: Time
    size: int  # negative posts in a surge; reposts of the viral post
    usual: float  # negative posts, or reposts of all negative posts, in as long a time
    negative_share: float
    usual_negative_share: float
    emotion: Emotion
    reasons: tuple[RisingReason, ...]
    examples: tuple[Name, ...]  # a surge shows the first three that still exist
    live: bool  # False when it was found in history, and so went to no webhook


decode_alert = msgspec.json.Decoder(Alert).decode


def incident_id(target_id: str, start: int) -> str:
    return hashlib.blake2b(f"{start}:{target_id}".encode(), digest_size=8).hexdigest()


def alert_name(alert_id: str) -> str:
    """An `Alert`."""
    return f"alert:{alert_id}"


def listing_name(target_id: str | None) -> str:
    """A ranking of alerts, as `end:id` scored by minus their start: one target's, or everyone's."""
    return "alerts" if target_id is None else f"alerts:{target_id}"


def store_alerts(alerts: Iterable[tuple[Alert, int]], retention: int) -> Changes:
    """Each alert comes with its age in seconds."""
    changes = Changes()
    for alert, age in alerts:
        if age >= retention:
            continue
        changes.values[alert_name(alert.id)] = Value(msgspec.json.encode(alert), retention - age)
        member = f"{int(alert.end.timestamp())}:{alert.id}".encode()
        for name in (listing_name(None), listing_name(alert.target_id)):
            listing = changes.rankings.setdefault(
                name, Ranking(retention, LISTED_LIMIT, renew=True)
            )
            listing.scores[member] = -int(alert.start.timestamp())
    return changes
