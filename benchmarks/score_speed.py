"""`feelwire score` beside the library, on the same posts.

python benchmarks/score_speed.py POSTS --track NAME [--track NAME] [--model fast] [--rows 50000]

The file's posts that mention a target are repeated up to --rows, each with a number added, so
that the command gains nothing from remembering reposts. Start-up is timed apart and taken off.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import deque
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from feelwire import Analyzer
from feelwire.targets import Matcher
from feelwire_workers.cpus import available_cpus
from feelwire_workers.files.opening import InputFile
from feelwire_workers.files.posts import read_items
from feelwire_workers.incoming import Draft


class Cost(NamedTuple):
    cpu: float
    wall: float


def command_cost(texts: list[str], flags: list[str]) -> Cost:
    with TemporaryDirectory() as folder:
        path = Path(folder, "posts.jsonl")
        path.write_text("\n".join(json.dumps({"id": n, "text": t}) for n, t in enumerate(texts)))
        command = [sys.executable, "-m", "feelwire_workers", "score", str(path), *flags]
        before = os.times()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        after = os.times()
    return Cost(sum(after[2:4]) - sum(before[2:4]), after.elapsed - before.elapsed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts")
    parser.add_argument("--track", action="append", required=True)
    parser.add_argument("--model", default="fast")
    parser.add_argument("--rows", type=int, default=50_000)
    given = parser.parse_args()
    matcher = Matcher(given.track)
    drafts = (item for item in read_items(InputFile(given.posts)) if isinstance(item, Draft))
    distinct = dict.fromkeys(draft.text for draft in drafts if matcher.find(draft.text))
    texts = [f"{text} {n}" for n, text in enumerate(islice(cycle(distinct), given.rows))]

    analyzer = Analyzer(given.model)
    analyzer.analyze(texts[0], matcher)
    began = time.process_time()
    deque(analyzer.analyze_many(texts, matcher), maxlen=0)
    library = len(texts) / (time.process_time() - began)
    print(f"library: {library:,.0f} posts per CPU second")

    flags = [f"--model={given.model}", *(f"--track={name}" for name in given.track)]
    start = command_cost(texts[:1], flags)
    print(f"score, one post: {start.cpu:.2f} CPU seconds")
    for cores in sorted({1, available_cpus()}):
        cost = command_cost(texts, [*flags, f"--threads={cores}"])
        rate = len(texts) / (cost.cpu - start.cpu)
        print(
            f"score, {cores} cores: {rate:,.0f} posts per CPU second ({rate / library:.0%}), "
            f"{len(texts) / (cost.wall - start.wall):,.0f} a second"
        )


if __name__ == "__main__":
    main()
