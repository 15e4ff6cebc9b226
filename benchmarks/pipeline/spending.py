"""An ingest worker that pays for posts from a loopback stand-in for X."""

import time
from itertools import count

from benchmarks.pipeline.rig import Rig
from deploy.local.waiting import wait_until
from tests.sources.fake_x import TOKEN, FakeX

POSTS_A_CONNECTION = 20
PRICE = 0.005


class Spender:
    """Its posts mention no target, so they cost money and leave the counts alone."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._x = FakeX(time.time)
        self._ids = count(1)
        self._starts = 0
        rig.callback(self._x.stop)
        rig.environment |= {"FEELWIRE_X_URL": self._x.url, "FEELWIRE_X_BEARER_TOKEN": TOKEN}
        self._offer_posts()
        self.worker = rig.start("ingest", "--source", "x")

    def restart(self) -> None:
        wait_until(self.has_saved_all, "X's bill to be saved")
        self.worker.kill()
        self._offer_posts()
        self.worker.start()

    def has_saved_all(self) -> bool:
        """False for good once a restart has forgotten money, or counted it twice."""
        spent = self._rig.cursors().get("x", {}).get("spent")
        return spent == round(self._starts * POSTS_A_CONNECTION * PRICE, 6)

    def _offer_posts(self) -> None:
        self._starts += 1
        ids = [str(next(self._ids)) for _ in range(POSTS_A_CONNECTION)]
        self._x.scripts.append([{"data": {"id": i, "text": "about nothing"}} for i in ids])
