"""The board's tables as CSV."""

import csv
import io
from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec
from fastapi import Response

from feelwire.errors import InvalidInputError
from feelwire.layout import SAMPLE_LIMIT
from feelwire.periods import Period, moment
from feelwire.records import EMOTIONS, POLARITIES
from feelwire.view import View
from feelwire_workers.files.spreadsheets import text_cell

Rows = Iterator[Sequence[object]]

_SERIES_ROWS = 750
_MOOD = ("posts", "positive", "neutral", "negative", "reposts", "net", "net_low", "net_high")


class CsvResponse(Response):
    media_type = "text/csv"


def export(view: View, table: str, target_ids: list[str], period: Period) -> CsvResponse:
    if table == "targets":
        rows = _moods(view, target_ids or list(view.targets), [period])
    elif not target_ids:
        raise InvalidInputError(f"the table {table} needs a target")
    elif table == "series":
        rows = _moods(view, target_ids, period.steps(_SERIES_ROWS))
    else:
        rows = (_reasons if table == "reasons" else _posts)(view, target_ids, period)
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    headers = {"Content-Disposition": f'attachment; filename="feelwire-{table}.csv"'}
    return CsvResponse(text.getvalue().encode("utf-8-sig"), headers=headers)


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return msgspec.to_builtins(value)
    return text_cell(value) if isinstance(value, str) else value


def _moods(view: View, target_ids: list[str], periods: list[Period]) -> Rows:
    yield "target", "start", "end", *_MOOD, *EMOTIONS
    asked = [(target_id, period) for target_id in target_ids for period in periods]
    for (target_id, period), mood in zip(asked, view.moods(asked), strict=True):
        counts = (getattr(mood, column) for column in _MOOD)
        yield view.targets[target_id], *map(moment, period), *counts, *mood.emotions.values()


def _reasons(view: View, target_ids: list[str], period: Period) -> Rows:
    yield "target", "polarity", "reason", "posts", "posts_before", "estimated"
    for target_id in target_ids:
        for polarity in POLARITIES:
            for r in view.reasons(target_id, period, polarity):
                yield view.targets[target_id], polarity, r.text, r.posts, r.before, r.estimated


def _posts(view: View, target_ids: list[str], period: Period) -> Rows:
    yield "target", "key", "created_at", "polarity", "emotion", "cause", "reposts", "text", "link"
    for target_id in target_ids:
        keys = [glance.key for glance in view.latest(target_id, period, SAMPLE_LIMIT)]
        for p in view.posts(target_id, keys):
            feeling = p.polarity, p.emotion, p.cause_text
            yield view.targets[target_id], p.key, p.created_at, *feeling, p.reposts, p.text, p.link
