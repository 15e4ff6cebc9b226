"""Runs a module as `python -m` would, with its sizes lowered so that it ends in seconds.

    python -m tests.docs.shrunk MODULE [ARGUMENT ...]

Only amounts change here, and never a step. The working folder holds the `labels` of tiny_data.py.
"""

import runpy
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

LABELS = {"feelwire.training.labels.FOLDER": Path("labels")}
SIZES = {
    "feelwire_workers": {**LABELS, "feelwire.training.fast.recipe.DRILLS": 100},
    "benchmarks": {
        "benchmarks.fast_speed.TURN": 50,
        "benchmarks.fast_speed.TIMED": 100,
        "benchmarks.scorer_speed.TURN": {"accurate": 50, "fast": 200},
        "benchmarks.scorer_speed.TURNS": 1,
        "benchmarks.scorer_speed.WARM_UP": 20,
        "benchmarks.score_speed.POSTS": {"accurate": 50, "fast": 2_000},
        "benchmarks.score_speed.ROUNDS": {"accurate": 1, "fast": 2},
        "benchmarks.start_speed.RUNS": 1,
    },
    "benchmarks.accurate_scores": LABELS,
    "benchmarks.live_learning": {
        "benchmarks.live_learning.LONG_STREAM": 200,
        "benchmarks.live_learning.STREAM": 200,
        "benchmarks.live_learning.MEMORY_STEP": 2_000,
    },
    "benchmarks.reasons": {"feelwire.view.REASON_SAMPLE": 30},
    "benchmarks.soak": {"benchmarks.soak.CAPACITY_SECONDS": 0.5, "benchmarks.soak.CHUNK": 100},
}

# Whatever needs one of these would also download a model.
sys.modules.update(dict.fromkeys(("spacy", "transformers")))


def shrink(module):
    for name, value in SIZES.get(module, {}).items():
        patch(name, value).start()


if __name__ == "__mp_main__":  # one of the processes that `python -m benchmarks` starts
    shrink("benchmarks")
elif __name__ == "__main__":
    del sys.argv[0]
    shrink(module := sys.argv[0])
    if main := getattr(import_module(module), "main", None):
        sys.exit(main())
    del sys.modules[module]  # it runs again, as the program
    runpy.run_module(module, run_name="__main__")
