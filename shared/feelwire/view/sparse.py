"""Spares a shard the buckets of days on which it has counted nothing for a target.

Of thousands of targets most are seldom named, so that nearly all their buckets are empty.
"""

from collections.abc import Sequence

from feelwire import layout
from feelwire.layout import DAY, ShardReader
from feelwire.periods import Bucket

Asked = Sequence[tuple[str, Sequence[Bucket]]]
"""Targets' ids, each with some of its buckets."""

_CHEAPER_TO_READ = 12  # buckets, than the list of days


def worth_reading(shard: ShardReader, asked: Asked) -> Asked:
    many = list({target_id for target_id, buckets in asked if len(buckets) > _CHEAPER_TO_READ})
    if not many:
        return asked
    listed = shard.rankings(list(map(layout.days_name, many)), layout.INDEX_LIMIT)
    days = {key: {-score for _, score in each} for key, each in zip(many, listed, strict=True)}
    return [
        (key, [b for b in buckets if b.start // DAY * DAY in days[key]] if key in days else buckets)
        for key, buckets in asked
    ]
