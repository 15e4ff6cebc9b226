"""Measures feelwire's speed beside its peers, and prints each figure beside its target."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.parts import PARTS, measure
from benchmarks.timing import table_row


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"there is no folder {options.data}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    print(table_row("What", "Measured", "Target", "Verdict"), "|---|--:|---|---|", sep="\n")
    sys.stdout.flush()
    # A process for each part, so that none inherits another's imports, caches or memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        met = [pool.submit(measure, part, options.data).result() for part in options.only]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
