from threading import Thread

import pytest

from feelwire.layout import HOUR
from feelwire_workers.board import serve_board
from feelwire_workers.settings import load_settings
from tests.board.support import NOON, Deployment, Hook, burst, ordinary, reposts, scored

MARKUP = '<img src=x onerror="window.ran=1"> [bold]\x1b[2J'


@pytest.fixture
def embedded(embedded_settings):
    return Deployment(embedded_settings)


@pytest.fixture
def hook():
    with Hook() as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """Acme has an incident at noon. Globex has a quiet day, and the third target awkward text."""
    settings = load_settings(state=tmp_path_factory.mktemp("story"), board={"port": 0})
    angry = burst(NOON)
    awkward = [scored(NOON, cause=text, target="<b>Odd</b>") for text in (MARKUP, "=SUM(A1:A9)")]
    quiet = ordinary(NOON + HOUR, target="Globex")
    shared = reposts(angry[3], [NOON + 600] * 7)
    return Deployment(settings).record(ordinary(NOON + HOUR) + quiet + angry + awkward + shared)


@pytest.fixture(scope="session")
def address(story):
    with serve_board(story.settings, story.store) as served:
        yield served
