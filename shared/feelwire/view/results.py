"""What a view answers with. Plain dataclasses, so that the API's schema comes from them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from feelwire.alerts import Trigger
from feelwire.layout import DAY, Entry, reach_field
from feelwire.records import EMOTIONS, POLARITIES, Emotion, Opinion, Polarity


@dataclass(frozen=True, slots=True)
class Mood:
    """Exact counts. `net` is (positive - negative) / posts, with its 95% interval."""

    posts: int
    positive: int
    neutral: int
    negative: int
    reposts: int
    net: float | None
    net_low: float | None
    net_high: float | None
    emotions: dict[Emotion, int]

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Mood":
        negative, neutral, positive = (counts.get(polarity, 0) for polarity in POLARITIES)
        posts = negative + neutral + positive
        net, low, high = _net(positive, negative, posts) if posts else (None, None, None)
        reposts = sum(counts.get(reach_field(polarity), 0) for polarity in POLARITIES)
        emotions = {emotion: counts.get(emotion, 0) for emotion in EMOTIONS}
        return cls(posts, positive, neutral, negative, reposts, net, low, high, emotions)


def _net(positive: int, negative: int, posts: int) -> tuple[float, float, float]:
    # One imagined post on each side keeps the interval open when few posts all agree.
    up, down = (positive + 1) / (posts + 2), (negative + 1) / (posts + 2)
    margin = 1.96 * math.sqrt((up + down - (up - down) ** 2) / (posts + 2))
    net = (positive - negative) / posts
    low, high = max(-1, min(net, up - down - margin)), min(1, max(net, up - down + margin))
    return round(net, 3), round(low, 3), round(high, 3)


@dataclass(frozen=True, slots=True)
class Point:
    start: datetime
    end: datetime
    mood: Mood


@dataclass(frozen=True, slots=True)
class Reason:
    """Causes that say the same thing, under the most typical of them."""

    text: str
    polarity: Polarity
    posts: int
    before: float  # in the period before; in an alert, the usual number
    estimated: bool  # the counts are scaled up from a fair sample
    keys: list[str]  # of some of its posts, the most typical first

    @property
    def rise(self) -> float:
        return self.posts - self.before


@dataclass(frozen=True, slots=True)
class Stretch:
    """Part of a post's text, in Unicode code points, end exclusive."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class ShownPost:
    key: str
    created_at: datetime
    text: str
    link: str | None
    polarity: Polarity
    emotion: Emotion
    mentions: list[Stretch]
    cause: Stretch | None
    reposts: int

    @classmethod
    def of(cls, key: str, created_at: datetime, opinion: Opinion, reposts: int) -> "ShownPost":
        cause = Stretch(opinion.cause.start, opinion.cause.end) if opinion.cause else None
        mentions = [Stretch(*span) for span in opinion.mentions]
        link = _link(opinion.source, opinion.post_id or "")
        feeling = opinion.polarity, opinion.emotion
        return cls(key, created_at, opinion.text, link, *feeling, mentions, cause, reposts)

    @property
    def cause_text(self) -> str | None:
        return self.text[self.cause.start : self.cause.end] if self.cause else None


def shown_posts(
    target_id: str, keys: Iterable[str], entries: Mapping[str, Entry]
) -> dict[str, ShownPost]:
    """By key, those that still exist and still mention the target."""
    return {
        key: ShownPost.of(key, entry.post.created_at, opinion, _reposts(entry))
        for key in keys
        if (entry := entries.get(key)) and entry.post
        for opinion in entry.post.opinions
        if opinion.target_id == target_id
    }


def _reposts(entry: Entry) -> int:
    return sum(amount for cell, amount in entry.reach.items() if cell.startswith(f"{DAY}:"))


def _link(source: str | None, post_id: str) -> str | None:
    if source == "x":
        return f"https://x.com/i/status/{quote(post_id, safe='')}"
    if source == "bluesky":
        account, _, record = (quote(part, safe=":") for part in post_id.partition("/"))
        return f"https://bsky.app/profile/{account}/post/{record}"
    return None


@dataclass(frozen=True, slots=True)
class Incident:
    """An alert, with the words of those of its posts that still exist."""

    id: str
    target: str
    target_id: str
    trigger: Trigger
    headline: str
    start: datetime
    end: datetime
    size: int
    usual: float
    negative_share: float
    usual_negative_share: float
    emotion: Emotion
    reasons: list[Reason]
    examples: list[ShownPost]
