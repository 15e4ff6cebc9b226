"""Nothing lost and nothing counted twice: a seeded run with faults, against one without.

python -m benchmarks.faults [--posts 200000] [--faults 50] [--seed 1]
                            [--live-vectors] [--break-deduplication]
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import redis

from benchmarks.pipeline.audit import Audit, Stored
from benchmarks.pipeline.processes import FEELWIRE
from benchmarks.pipeline.proxy import Proxy
from benchmarks.pipeline.rig import GROUP_TIMEOUT, Rig
from benchmarks.pipeline.spending import Spender
from benchmarks.pipeline.stream import Stream
from deploy.local.services import Kafka, Redis
from deploy.local.waiting import wait_until

# A scorer whose recorder never recognises a post that it has counted before.
FORGETFUL_SCORER = (
    sys.executable,
    "-c",
    "from feelwire import layout; layout.decode_entry = lambda raw: None\n"
    "from feelwire_workers.cli import main; main()",
)


class Faults:
    """Whatever a fault kills is restarted, as Kubernetes would."""

    def __init__(self, rig: Rig, kafka: Kafka, store: Redis, proxy: Proxy, seed: int) -> None:
        self._rig, self._kafka, self._store, self._proxy = rig, kafka, store, proxy
        self._random = random.Random(seed)
        self._embed = rig.start("embed")
        self._ingest = rig.start("ingest", "--file", rig.file)
        self.spender = Spender(rig)

    def kill_ingest(self) -> None:
        self._ingest.kill()
        self._ingest.start()
        self.spender.restart()

    def kill_embed(self) -> None:
        self._embed.kill()
        self._embed.start()

    def kill_scorer(self) -> None:
        scorer = self._random.choice(self._rig.scorers)
        scorer.kill()
        scorer.start()

    def pause_scorer(self) -> None:
        process = self._random.choice(self._rig.scorers).process
        process.send_signal(signal.SIGSTOP)
        time.sleep(GROUP_TIMEOUT + 3)
        process.send_signal(signal.SIGCONT)

    def restart_broker(self) -> None:
        self._kafka.kill()
        self._kafka.start()

    def restart_redis(self) -> None:
        """It comes back from a snapshot, without its last seconds."""
        self._redis("SAVE")
        time.sleep(1.5)
        self._store.kill()
        self._store.start()

    def flush_redis(self) -> None:
        self._redis("FLUSHALL")

    def cut_connections(self) -> None:
        for _ in range(5):
            self._proxy.cut()
            self._redis("CLIENT", "KILL", "TYPE", "normal")
            time.sleep(0.2)

    def scale_up(self) -> None:
        if len(self._rig.scorers) > 3:
            self.scale_down()
        self._rig.add_scorer()

    def scale_down(self) -> None:
        if len(self._rig.scorers) < 3:
            self._rig.add_scorer()
        leaving = self._rig.scorers.pop(0)
        wait_until(lambda: leaving.get("/healthz"), "a scorer to start")
        if leaving.stop():
            raise RuntimeError(f"a scorer did not stop cleanly: see {leaving.log}")

    def _redis(self, *command: str) -> None:
        with closing(redis.from_url(self._store.url)) as client:
            wait_until(
                lambda: [client.execute_command(*command)], "Redis", despite=(redis.RedisError,)
            )

    def strike_when_busy(self, fault: Callable[[], None]) -> None:
        """A fault at rest proves little, so wait until records are on their way."""
        self._keep_going()
        watched = [self._ingest] if fault == self.kill_ingest else self._rig.scorers
        before = [worker.metric("feelwire_records_total") for worker in watched]
        with suppress(TimeoutError):
            wait_until(
                lambda: [worker.metric("feelwire_records_total") for worker in watched] != before,
                "work",
                seconds=12,
            )
        time.sleep(self._random.uniform(0, 0.1))
        fault()

    def _keep_going(self) -> None:
        for worker in (self._ingest, self._embed, self.spender.worker, *self._rig.scorers):
            status = worker.process.poll()
            if status == 0 and worker is self._ingest:
                worker.start()
            elif status is not None:
                raise RuntimeError(f"a worker crashed:\n{worker.log.read_text()[-3000:]}")

    def finish_ingest(self) -> None:
        for _ in range(2):  # the one that is running may have opened the file before it grew
            self._ingest.process.wait(300)
            self._keep_going()
        self._ingest.process.wait(300)


KINDS = (
    *("kill_ingest", "kill_embed", "kill_scorer", "pause_scorer", "restart_broker"),
    *("restart_redis", "flush_redis", "cut_connections", "scale_up", "scale_down"),
)


def schedule(count: int, seed: int) -> list[str]:
    """Every kind in turn, in a new order each round."""
    shuffle = random.Random(seed).sample
    return [kind for _ in range(count) for kind in shuffle(KINDS, len(KINDS))][:count]


def run_with_faults(
    folder: Path,
    stream: Stream,
    kinds: list[str],
    seed: int,
    *,
    live_vectors: bool = False,
    scorer_program: tuple[str, ...] = FEELWIRE,
) -> list[str]:
    """What is wrong at the end; nothing, if all is well."""
    with (
        closing(Proxy()) as proxy,
        Kafka(folder / "kafka", proxy_port=proxy.port) as kafka,
        Redis(folder / "redis", "--save", "") as store,
    ):
        proxy.forward_to(kafka.port)
        with Rig(folder / "faulty", kafka.address, store.url, scorer_program) as rig:
            if not live_vectors:
                rig.command("versions", "pin", 0)
            for _ in range(3):
                rig.add_scorer()
            rig.append(stream.lines[:1])
            faults, share = Faults(rig, kafka, store, proxy, seed), len(stream.lines) // len(kinds)
            for number, kind in enumerate(kinds):
                print(f"fault {number + 1} of {len(kinds)}: {kind}", file=sys.stderr)
                rig.append(stream.lines[1 + number * share : 1 + (number + 1) * share])
                faults.strike_when_busy(getattr(faults, kind))
            rig.append(stream.lines[1 + len(kinds) * share :])
            faults.finish_ingest()
            topics, stored = rig.settle()
            problems = list(inconsistencies(stream, topics, stored))
            if [c["rows"] for c in rig.cursors().values() if "rows" in c] != [len(stream.lines)]:
                problems.append("the cursor is not at the file's end")
            if not faults.spender.has_saved_all():
                problems.append("the money spent on X is not what its posts cost")
        models = {
            opinion["model"] for post in topics.posts.values() for opinion in post["opinions"]
        }
        print(f"{len(topics.posts):,} posts, by {len(models)} model versions", file=sys.stderr)
        if live_vectors:
            return problems + ["the vectors never changed"] * (len(models) < 2)
        with Rig(folder / "calm", kafka.address, store.url) as rig:
            rig.append(stream.lines)
            rig.command("ingest", "--file", rig.file, "--metrics-port", 0)
            rig.add_scorer()
            calm_topics, calm_stored = rig.settle(quiet_seconds=2)
        problems += _differences("the topics of the two runs", topics.posts, calm_topics.posts)
        for part, faulty, calm in zip(Stored._fields, stored, calm_stored, strict=True):
            problems += _differences(f"the stored {part} of the two runs", faulty, calm)
        return problems


def inconsistencies(stream: Stream, topics: Audit, stored: Stored) -> Iterator[str]:
    texts = {key: post["opinions"][0]["text"] for key, post in topics.posts.items()}
    yield from _differences("the topic and the source", texts, stream.surviving_texts())
    yield from _differences("the posts in the store and the topic", stored.posts, topics.posts)
    yield from _differences("the counts in the store and the topic", stored.counts, topics.counts)
    if topics.results != topics.results_due:
        yield f"{topics.results:,} results, where `posts` calls for {topics.results_due:,}"
    if topics.bad_lines != stream.malformed:
        yield f"{topics.bad_lines:,} lines set aside, of {stream.malformed:,} malformed"


def _differences(what: str, first: dict, second: dict) -> list[str]:
    keys = [key for key in first.keys() | second.keys() if first.get(key) != second.get(key)]
    return [f"{what} differ at {len(keys):,} keys, such as {keys[0]}"] if keys else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--posts", type=int, default=200_000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--live-vectors", action="store_true")
    parser.add_argument("--break-deduplication", action="store_true")
    parser.add_argument("--keep", type=Path, help="an empty folder to leave the logs in")
    options = parser.parse_args()
    kinds = schedule(options.faults, options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        problems = run_with_faults(
            options.keep or Path(scratch),
            Stream(options.posts, options.seed),
            kinds,
            options.seed,
            live_vectors=options.live_vectors,
            scorer_program=FORGETFUL_SCORER if options.break_deduplication else FEELWIRE,
        )
    print(f"{options.posts:,} lines; faults: {dict(Counter(kinds))}")
    print(*problems or ["Nothing was lost, and nothing counted twice."], sep="\n")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
