"""Runs the quantised network over windows."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from feelwire.errors import ModelError
from feelwire.models.accurate.places import places
from feelwire.models.accurate.windows import Window
from feelwire.vectors import Floats

# Unless told otherwise before its import, onnxruntime keeps a device id and reports to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

PIECES_A_RUN = 512  # more would spill from the processor's cache


class Run(NamedTuple):
    """Windows of one length, and the network's output with a row for each of their targets."""

    windows: Sequence[Window]
    features: Floats
    inside: Floats  # target, cue or cause, piece: the chance that the piece is in the phrase


class Runtime:
    """No padding, and scales fixed at export, make a row's output the same in any batch."""

    def __init__(self, network: bytes, start: int, end: int, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(
                network, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(f"the model's network cannot be loaded: {error}") from error
        self._session._model_bytes = None  # a second copy, kept only to fall back from
        self._start, self._end = start, end

    def run(self, windows: Sequence[Window]) -> Iterator[Run]:
        length_of = attrgetter("length")
        for length, group in groupby(sorted(windows, key=length_of), length_of):
            alike = list(group)
            runs = min(-(-len(alike) * (length + 2) // PIECES_A_RUN), len(alike))
            for first in range(runs):
                yield self._run(alike[first::runs], length)

    def _run(self, windows: Sequence[Window], length: int) -> Run:
        pieces = [
            [self._start, *reading.pieces[start : start + length], self._end]
            for reading, start, _, _ in windows
        ]
        posts = [post for post, window in enumerate(windows) for _ in window.targets]
        mentioned = np.zeros((len(posts), length + 2), np.bool_)
        for row, (_, mentions) in enumerate(t for window in windows for t in window.targets):
            for first, last in mentions:
                mentioned[row, first + 1 : last + 1] = True
        inputs = {
            "pieces": np.array(pieces, np.int64),
            "posts": np.array(posts, np.int64),
            "places": places(mentioned),
        }
        features, inside = self._session.run(None, inputs)
        return Run(windows, features, inside[:, :, 1:-1])
