import csv
import io
import socket

import pytest
import requests

from deploy.local import services
from feelwire.errors import InvalidInputError
from feelwire_workers.board import serve_board, server
from feelwire_workers.errors import FatalError
from feelwire_workers.settings import load_settings
from feelwire_workers.store import open_store
from tests.board.support import BAGS

TOKEN = "sixteen-letters-and-more"
INCIDENT = {"start": "2015-03-01T12:00:00Z", "end": "2015-03-01T13:20:00+01:00"}


def get(address, path, **parameters):
    response = requests.get(f"{address}api/v1/{path}", parameters)
    assert response.status_code == 200, response.text
    return response


def board(tmp_path, redis=None, **options):
    settings = load_settings(state=tmp_path, board=options, redis={"url": redis})
    return serve_board(settings, open_store(settings))


def test_the_answers_agree_with_each_other(address):
    overview = get(address, "targets", search="ACM").json()
    (series,) = get(address, "series", target="Acme").json()
    assert overview["total"] == 1
    assert overview["targets"][0]["mood"] == series["mood"]
    assert (series["mood"]["negative"], series["mood"]["reposts"]) == (120, 7)
    assert sum(point["mood"]["posts"] for point in series["points"]) == 420
    (alert,) = get(address, "alerts").json()
    reason = get(address, "reasons", target="acme", order="rise", **INCIDENT).json()[0]
    assert reason["text"] == alert["reasons"][0]["text"]
    post = get(address, "posts/by-key", target="acme", key=reason["keys"]).json()[0]
    assert post["text"][post["cause"]["start"] : post["cause"]["end"]] == reason["text"]
    assert [p["reposts"] for p in get(address, "posts", target="acme", order="reposts").json()] == [
        7
    ]
    assert get(address, "alerts", target="globex").json() == []


@pytest.mark.parametrize("path", ["targets", "series", "reasons", "posts", "alerts", "export.csv"])
def test_any_period_is_answered(address, path):
    get(address, path, target="acme", start="0001-01-01T00:00:00Z", end="9999-12-31T23:59:59Z")
    get(address, path, target="acme", start="2020-01-01")


@pytest.mark.parametrize(
    ("request_path", "status", "cause"),
    [
        ("series?target=nobody", 404, "nobody"),
        ("series", 422, "target"),
        ("posts?target=acme&limit=100000", 422, "limit"),
        ("targets?start=yesterday", 422, "start"),
        ("targets?start=2015-03-02&end=2015-03-01", 422, "must start before"),
        ("export.csv?table=posts", 422, "needs a target"),
    ],
)
def test_a_bad_request_is_told_why(address, request_path, status, cause):
    response = requests.get(f"{address}api/v1/{request_path}")
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_exports_hold_the_figures_and_no_formula(address):
    def rows(**parameters):
        text = get(address, "export.csv", **parameters).content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    assert [(row["target"], row["posts"]) for row in rows()][1:] == [
        ("Acme", "420"),
        ("Globex", "360"),
    ]
    assert sum(int(row["negative"]) for row in rows(table="series", target="acme")) == 120
    assert rows(table="reasons", target="acme", **INCIDENT)[0]["reason"] in BAGS
    assert len(rows(table="posts", target="acme")) == 420
    assert "'=SUM(A1:A9)" in [row["cause"] for row in rows(table="posts", target="<b>Odd</b>")]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("other.example", 403), ("127.0.0.1.example:1", 403)],
)
def test_without_a_token_only_local_names_are_answered(address, host, status):
    assert requests.get(f"{address}api/v1/status", headers={"Host": host}).status_code == status
    assert requests.get(f"{address}readyz", headers={"Host": host}).status_code == 200


def test_a_token_guards_every_answer_but_the_probes(tmp_path):
    with board(tmp_path, port=0, token=TOKEN) as address:
        for path in requests.get(f"{address}openapi.json").json()["paths"]:
            for headers in ({}, {"Authorization": "Bearer wröng"}):
                assert requests.get(address + path[1:], headers=headers).status_code == 401
        allowed = {"Authorization": f"Bearer {TOKEN}", "Host": "board.example"}
        assert requests.get(f"{address}api/v1/status", headers=allowed).json()["targets"] == {}
        assert requests.get(f"{address}api/v1/targets", headers=allowed).json()["total"] == 0
        assert requests.get(f"{address}healthz").ok


@pytest.mark.parametrize("token", [None, "", "short"])
def test_another_address_is_refused_without_a_sound_token(tmp_path, token):
    with pytest.raises(InvalidInputError, match="token"), board(tmp_path, host="::", token=token):
        pass


def test_a_taken_port_is_replaced_only_if_it_was_not_chosen(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with board(tmp_path) as address:
            assert f":{port}/" not in address
        with pytest.raises(FatalError, match=str(port)), board(tmp_path, port=port):
            pass


def test_without_its_store_the_board_is_alive_but_not_ready(tmp_path):
    with services.Redis(tmp_path / "redis") as stopped:
        url = stopped.url
    with board(tmp_path, redis=url, port=0) as address:
        answers = [requests.get(address + path) for path in ("healthz", "readyz", "api/v1/status")]
    assert [answer.status_code for answer in answers] == [200, 503, 503]
    assert "Redis" in answers[-1].json()["detail"]
