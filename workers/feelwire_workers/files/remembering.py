"""A model that does not judge a text again each time that it is reposted."""

import time
from collections.abc import Sequence
from itertools import islice

from feelwire.models.base import Model, Question, Verdict

_REMEMBERED = 30_000  # texts
_WORTHWHILE_SHARE = 0.02  # of repeats in a batch
_REST_SECONDS = 0.3


class Remembering:
    """The memory adds 3% to the fast model's cost, so it rests after a batch with few repeats.

    A full batch of the accurate model outlasts the rest, so that model always has it.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        # Not `Recent`, whose two calls for each text show beside the fast model.
        self._verdicts: dict[int, tuple[Verdict, ...]] = {}
        self._rests_until = 0.0
        self.name = model.name

    def judge(self, questions: Sequence[Question]) -> list[Verdict]:
        began = time.monotonic()
        if began < self._rests_until:
            return self._model.judge(questions)
        known = self._verdicts
        if len(known) > _REMEMBERED:
            known.clear()
        keys = [hash((text, *targets)) for text, targets in questions]
        new = {key: q for key, q in zip(keys, questions, strict=True) if key not in known}
        if len(keys) - len(new) < int(_WORTHWHILE_SHARE * len(keys)):
            self._rests_until = began + _REST_SECONDS
        verdicts = iter(self._model.judge(list(new.values())) if new else ())
        for key, (_, targets) in new.items():
            known[key] = tuple(islice(verdicts, len(targets)))
        return [verdict for key in keys for verdict in known[key]]
