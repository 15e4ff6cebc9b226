import json

import pytest

from feelwire_workers.files.options import FileOptions
from feelwire_workers.files.wrapped import unwrapped
from tests.sources.support import v2

OWN = [{"id": 1, "date": "2027-01-05", "review": "a"}, {"id": 2, "text": "b &amp; c"}]


def entries(*texts, **options):
    found = unwrapped(enumerate(texts, 1), FileOptions(**options))
    return [(line, json.loads(text)) for line, text in found]


def test_a_users_rows_come_out_of_each_page_with_their_lines():
    page = {"message": "ok", "meta": "page 1", "data": OWN}
    assert entries(json.dumps(page), json.dumps(page)) == [(n, row) for n in (1, 2) for row in OWN]
    assert entries(json.dumps(page, indent=1)) == [(5, OWN[0]), (10, OWN[1])]


@pytest.mark.parametrize(
    "value",
    [
        {"data": [{"id": "1", "text": "a"}], "meta": {"result_count": 1}},
        {"data": [{"id": "1", "text": "a"}], "includes": {}},
        {"data": [v2(1, 5), v2(2, "a", edit_history_tweet_ids=["2"])]},
        {"data": v2(1, "a")},
        {"data": []},
        {"text": "a row with a column named data", "data": OWN},
        {"Blurb": "likewise", "data": OWN},
        "a string",
    ],
)
def test_pages_from_x_and_single_rows_stay_whole(value):
    column = "blurb" if "Blurb" in value else None
    assert entries(json.dumps(value), "{}", text_column=column) == [(1, value), (2, {})]
