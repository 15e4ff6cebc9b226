"""A whole deployment on real servers, fed from a file that grows."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.pipeline.audit import Audit, Stored, audit_redis, audit_topics
from benchmarks.pipeline.processes import FEELWIRE, Worker, run
from benchmarks.pipeline.stream import TARGETS
from deploy.local import services
from deploy.local.waiting import wait_until
from feelwire_workers.bus import open_bus
from feelwire_workers.bus.base import latest_values
from feelwire_workers.bus.topics import Topic
from feelwire_workers.settings import load_settings

GROUP_TIMEOUT = 6


class Rig(ExitStack):
    def __init__(
        self, folder: Path, kafka: str, redis_url: str, scorer_program: Sequence[str] = FEELWIRE
    ) -> None:
        """The folder's name is also the prefix of the topics and keys."""
        super().__init__()
        folder.mkdir()
        self.folder = folder
        self.redis_url = redis_url
        self._scorer_program = scorer_program
        self.environment = {
            "FEELWIRE_KAFKA_SERVERS": kafka,
            "FEELWIRE_KAFKA_PREFIX": f"{folder.name}.",
            "FEELWIRE_KAFKA_SESSION_TIMEOUT_SECONDS": str(GROUP_TIMEOUT),
            "FEELWIRE_REDIS_URL": redis_url,
            "FEELWIRE_REDIS_PREFIX": folder.name,
            "FEELWIRE_STATE": str(folder / "state"),
            "FEELWIRE_TRACK": ",".join(TARGETS),
            "FEELWIRE_MODEL": "fast",
        }
        self.bus = open_bus(load_settings(kafka={"servers": kafka, "prefix": f"{folder.name}."}))
        self.bus.partitions(Topic.POSTS)
        self.file = folder / "posts.jsonl"
        self.scorers: list[Worker] = []
        self._started = 0

    def start(self, *arguments: object, program: Sequence[str] = FEELWIRE) -> Worker:
        self._started += 1
        log = self.folder / f"{arguments[0]}-{self._started}.log"
        return self.enter_context(Worker(log, self.environment, *arguments, program=program))

    def add_scorer(self) -> None:
        self.scorers.append(self.start("scorer", program=self._scorer_program))

    def command(self, *arguments: object) -> str:
        result = run(self.environment, *arguments)
        if result.returncode:
            raise RuntimeError(f"feelwire {arguments[0]} failed: {result.stderr}")
        return result.stdout

    def append(self, lines: Sequence[str]) -> None:
        """By renaming, so that a running ingest never meets half a line."""
        earlier = self.file.read_bytes() if self.file.exists() else b""
        grown = self.file.with_suffix(".new")
        grown.write_bytes(earlier + "".join(f"{line}\n" for line in lines).encode())
        grown.replace(self.file)

    def metric(self, name: str, **labels: str) -> float:
        """The sum over the scorers."""
        return sum(scorer.metric(name, **labels) for scorer in self.scorers)

    def recorded(self) -> float:
        return self.metric("feelwire_records_total", stage="record")

    def wait_for_recorded(self, count: int) -> None:
        wait_until(lambda: self.recorded() >= count, f"{count:,} posts to be recorded", 900)

    def cursors(self) -> dict[str, dict[str, object]]:
        saved = latest_values(self.bus, Topic.STATE)
        return {key: json.loads(value) for key, value in saved.items()}

    def settle(self, quiet_seconds: float = GROUP_TIMEOUT + 3) -> tuple[Audit, Stored]:
        """Wait until no scorer has lag and nothing has moved for a while, and then count."""
        first_seen: dict[float, float] = {}

        def at_rest() -> bool:
            if any(not s.get("/readyz") or s.metric("feelwire_lag_records") for s in self.scorers):
                first_seen.clear()
                return False
            done = self.metric("feelwire_records_total")
            return time.monotonic() - first_seen.setdefault(done, time.monotonic()) > quiet_seconds

        wait_until(at_rest, "the scorers to catch up", 600)
        return audit_topics(self.bus), audit_redis(self.redis_url, self.folder.name)


@contextmanager
def on_new_servers(model: str) -> Iterator[Rig]:
    """For timing: scorers of one thread, which reach a Kafka of their own by TLS."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        services.make_certificate(folder)
        secure = services.secure_listener(folder)
        kafka = stack.enter_context(services.Kafka(folder / "kafka", secure))
        store = stack.enter_context(services.Redis(folder / "redis", "--save", ""))
        rig = stack.enter_context(Rig(folder / "timed", kafka.address, store.url))
        rig.environment |= {
            "FEELWIRE_MODEL": model,
            "FEELWIRE_THREADS": "1",
            "FEELWIRE_KAFKA_SERVERS": kafka.secure_address,
            "FEELWIRE_KAFKA_TLS": "true",
            "FEELWIRE_KAFKA_CA_FILE": str(folder / "cert.pem"),
            "FEELWIRE_KAFKA_SASL_MECHANISM": "PLAIN",
            "FEELWIRE_KAFKA_USERNAME": services.KAFKA_USER,
            "FEELWIRE_KAFKA_PASSWORD": services.KAFKA_PASSWORD,
        }
        yield rig
