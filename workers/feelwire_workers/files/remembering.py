"""A model that does not judge a text again each time that it is reposted."""

from collections.abc import Callable, Sequence
from itertools import islice

from feelwire.models.base import Model, Question, Verdict

_REMEMBERED = 30_000  # texts
_WORTHWHILE_SHARE = 0.02  # of repeats in a batch
_RESTING_BATCHES = 50


class Remembering:
    """The memory adds 3% to a quick model's cost, so there it rests while repeats are rare."""

    def __init__(self, model: Model, is_quick: Callable[[], bool]) -> None:
        self._model, self._is_quick = model, is_quick
        # Not `Recent`, whose two calls for each text show beside the fast model.
        self._verdicts: dict[int, tuple[Verdict, ...]] = {}
        self._resting = 0
        self.name = model.name

    def judge(self, questions: Sequence[Question]) -> list[Verdict]:
        if self._resting and self._is_quick():
            self._resting -= 1
            return self._model.judge(questions)
        known = self._verdicts
        if len(known) > _REMEMBERED:
            known.clear()
        keys = [hash((text, *targets)) for text, targets in questions]
        new = {key: q for key, q in zip(keys, questions, strict=True) if key not in known}
        if len(keys) - len(new) < int(_WORTHWHILE_SHARE * len(keys)):
            self._resting = _RESTING_BATCHES
        verdicts = iter(self._model.judge(list(new.values())) if new else ())
        for key, (_, targets) in new.items():
            known[key] = tuple(islice(verdicts, len(targets)))
        return [verdict for key in keys for verdict in known[key]]
