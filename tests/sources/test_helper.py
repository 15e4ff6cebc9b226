import os
import subprocess
import sys
from contextlib import closing
from random import Random

import pytest

from feelwire_workers.errors import FatalError
from feelwire_workers.files.helper import Helper


def doubling():
    return lambda request: request * 2 if request else os._exit(1)


def test_answers_come_in_order_even_when_both_sides_overfill_the_buffers():
    requests = [Random(size).randbytes(size) for size in (1, 9_000_000, 5, 9_000_000, 70_000)]
    with closing(Helper(doubling)) as helper:
        assert not helper.has_answer()
        for request in requests:
            helper.ask(request)
        assert [helper.answer() for _ in requests] == [request * 2 for request in requests]


def test_a_helper_that_dies_is_an_error_and_not_a_hang():
    with closing(Helper(doubling)) as helper:
        helper.ask(b"")
        with pytest.raises(FatalError, match="died"):
            helper.answer()


def test_a_helper_ends_quietly_when_its_parent_is_killed():
    parent = (
        "import os; from tests.sources.test_helper import Helper, doubling; "
        "helper = Helper(doubling); helper.ask(b'a' * 9_000_000); os._exit(0)"
    )
    # The pipes close only when the helper, which shares them, has ended too.
    done = subprocess.run([sys.executable, "-c", parent], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
