"""The demo's posts, moved in time so that their day has just ended."""

from datetime import datetime, timedelta
from importlib.resources import files
from typing import NamedTuple

from feelwire.records import Repost, post_key
from feelwire_workers.files import posts

BRANDS = ("Pennywick", "Larkjet", "Brewhollow", "Voltino")
DATASET = "demo"
SOURCE = f"{posts.SOURCE}-{DATASET}"

_LAST_HOUR = 22
_BETWEEN_REPOSTS = timedelta(seconds=50)


class Written(NamedTuple):
    id: str
    created_at: datetime
    text: str
    reposts: int


def read_stream(now: datetime) -> list[Written]:
    """Moved by whole hours, so that the counts in each bucket are the same in every run."""
    midnight = now.replace(minute=0, second=0, microsecond=0) - timedelta(hours=_LAST_HOUR)
    lines = files(__package__).joinpath("stream.txt").read_text(encoding="utf-8").splitlines()
    rows = sorted(line.split(" ", 2) for line in lines if line[:1].isdigit())
    return [
        Written(
            str(number),
            midnight + timedelta(hours=int(clock[:2]), minutes=int(clock[3:])),
            text,
            int(reposts),
        )
        for number, (clock, reposts, text) in enumerate(rows, 1)
    ]


def reposts_of(post: Written) -> list[Repost]:
    return [
        Repost(
            source=SOURCE,
            id=f"{post.id}-{number}",
            original=post_key(SOURCE, post.id),
            created_at=post.created_at + number * _BETWEEN_REPOSTS,
        )
        for number in range(1, post.reposts + 1)
    ]
