"""Runs the chart's pods from the image's files, against real Kafka, Redis and Prometheus."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from urllib.error import HTTPError

from deploy.checks import chart, strimzi
from deploy.checks.image import Image
from deploy.checks.outside import COMPLAINTS, Outside
from deploy.checks.pods import Pod, fetch
from deploy.checks.prometheus import Prometheus
from deploy.checks.tools import CheckError, wait_for
from deploy.local.services import Redis, process_status
from feelwire_workers.metrics import MAX_TARGET_LABELS
from tests.sources.fake_x import TOKEN as X_TOKEN

BOARD_TOKEN, REDIS_PASSWORD = "board-token-0123456789", "redis-password"
BACKLOG = 4_000
MANY_TARGETS = 10_000
STEADY_SECONDS = 30
CAUSED = {"FeelwireNegativeSpike", "FeelwireDeadLetters", "FeelwireBudgetExhausted"}
SCORED = 'feelwire_records_total{stage="score", outcome="scored"}'


def check(folder: Path, image: Image) -> None:
    with ExitStack() as stack:
        release = Release(folder, image, stack)
        release.check_start()
        release.check_watchlist_reload()
        release.check_spike()
        release.measure_steady_use()
        release.measure_backlog()
        release.check_many_targets()
        release.check_monitoring()
        release.check_outage()


class Release:
    def __init__(self, folder: Path, image: Image, stack: ExitStack) -> None:
        self._outside = outside = Outside()
        stack.enter_context(outside.serving())
        self._kafka = stack.enter_context(strimzi.secured_kafka(folder / "kafka"))
        self._redis = stack.enter_context(Redis(folder / "redis", "--requirepass", REDIS_PASSWORD))
        settings = {
            "kafka": {"servers": self._kafka.secure_address},
            "redis": {"url": self._redis.url},
            "bluesky": {"url": outside.jetstream_url, "silence_seconds": 3600},
            "x": {"url": outside.x_url, "daily_budget": 0.25},
            "learning": {"publish_samples": 2000},
        }
        self._values = chart.merged(
            chart.BUILT_IN, chart.OPERATORS, chart.strimzi_values(), {"settings": settings}
        )
        secrets = {
            "feelwire": {
                "board-token": BOARD_TOKEN,
                "x-token": X_TOKEN,
                "redis-password": REDIS_PASSWORD,
                "webhook": outside.webhook_url,
            },
            "feelwire-kafka": {"password": strimzi.PASSWORD},
            "events-cluster-ca-cert": {"ca.crt": (folder / "kafka/cert.pem").read_text()},
        }
        objects = chart.render(self._values)
        self._pods: dict[str, Pod] = {}
        for number, (name, workload) in enumerate(chart.workloads(objects).items(), 2):
            pod = Pod(workload, objects, secrets, folder / name, f"127.0.0.{number}")
            pod.start(image)
            stack.callback(pod.process.kill)
            self._pods[name] = pod
        prometheus = Prometheus(folder / "prometheus", objects, self._pods.values())
        self._prometheus = stack.enter_context(prometheus)

    def check_start(self) -> None:
        for name, pod in self._pods.items():
            for probe in ("startup", "readiness", "liveness"):
                wait_for(partial(pod.probe, probe), f"{name}'s {probe} probe")
            user = process_status(pod.process.pid, "Uid")
            print(f"{name}: runs as user {user}, and its three probes answer")
        wait_for(lambda: self._prometheus.total("up") == len(self._pods) - 1, "the first scrapes")

    def check_watchlist_reload(self) -> None:
        self._track("Acme", "Globex")
        print("a target added to the ConfigMap reaches the board, with no restart")

    def check_spike(self) -> None:
        for age in range(3 * 86_400, 600, -600):
            self._outside.mention("Acme", age)
        for _ in range(200):
            self._outside.mention("Acme", kinds=COMPLAINTS)
        self._outside.frames.put("not JSON")
        wait_for(lambda: b"Acme" in b"".join(self._outside.webhook_calls), "the webhook")
        print("a spike reaches the webhook")

    def measure_steady_use(self) -> None:
        with self._cpu_use() as seconds:
            for _ in range(STEADY_SECONDS * 5):
                self._outside.mention("Globex")
                self._outside.sample()
                for _ in range(4):
                    self._outside.post("Nothing much happened")
                time.sleep(0.2)
        print("at 30 posts a second, of which 5 are mentions and 5 are samples:")
        for name in self._pods:
            print(f"  {name}: {seconds[name] / STEADY_SECONDS:.3f} cores")

    def measure_backlog(self) -> None:
        wanted = self._prometheus.total(SCORED) + BACKLOG
        with self._cpu_use() as seconds:
            for _ in range(BACKLOG):
                self._outside.mention("Globex")
                self._outside.sample()
            wait_for(lambda: self._prometheus.total(SCORED) >= wanted, "the backlog", 600)
        print(
            f"the scorer clears a backlog at {BACKLOG / seconds['scorer']:.0f} posts a CPU second"
        )

    def check_many_targets(self) -> None:
        names = [f"Brand{number}" for number in range(MANY_TARGETS)]
        self._track(*names)
        wanted = self._prometheus.total(SCORED) + len(names[::10])
        for name in names[::10]:
            self._outside.mention(name)
        wait_for(lambda: self._prometheus.total(SCORED) >= wanted, "their opinions")
        labels = self._prometheus.total('count(group by (target) ({target!=""}))')
        if labels != MAX_TARGET_LABELS + 1:
            raise CheckError(f"there are {labels:.0f} target labels")
        print(f"{MANY_TARGETS:,} targets, a tenth of them mentioned, share {labels:.0f} labels")

    def check_monitoring(self) -> None:
        answered = wait_for(self._prometheus.answered_queries, "data for every query")
        print(f"all {answered} queries of the dashboard and selectors of the rules return data")
        wait_for(partial(self._prometheus.require_active, CAUSED), "the right alerts")
        print(f"the active alerts are those that were caused: {', '.join(sorted(CAUSED))}")
        for name, pod in self._pods.items():
            print(
                f"  {name}: peak memory {process_status(pod.process.pid, 'VmHWM') / 1024:.0f} MiB"
            )

    def check_outage(self) -> None:
        self._redis.kill()
        self._kafka.kill()
        self._outside.mention("Acme")
        for name in ("board", "scorer", "ingest-bluesky"):
            wait_for(
                partial(_refuses, self._pods[name].probe, "readiness"), f"{name} to be unready"
            )
        for pod in self._pods.values():
            pod.probe("liveness")
        print("with Kafka and Redis down, every pod is alive, and those with work are not ready")
        for name, pod in self._pods.items():
            started = time.monotonic()
            pod.stop()
            print(f"  {name}: exits 0, {time.monotonic() - started:.0f} s after SIGTERM")

    def _track(self, *names: str) -> None:
        """Edits the ConfigMap, and waits until the board shows the last name."""
        objects = chart.render(self._values, {"watchlist": {"targets": names}})
        for pod in self._pods.values():
            pod.mount(objects)

        def on_the_board() -> bool:
            self._outside.mention(names[-1])
            url = f"http://{self._pods['board'].endpoint}/api/v1/targets"
            return names[-1] in fetch(url, Authorization=f"Bearer {BOARD_TOKEN}")

        wait_for(on_the_board, "the new target to reach the board")

    @contextmanager
    def _cpu_use(self) -> Iterator[dict[str, float]]:
        """Each pod's CPU seconds, filled in at the end."""
        before = {name: pod.cpu_seconds() for name, pod in self._pods.items()}
        used: dict[str, float] = {}
        yield used
        used |= {name: pod.cpu_seconds() - before[name] for name, pod in self._pods.items()}


def _refuses(probe: Callable[[str], str], kind: str) -> bool:
    try:
        probe(kind)
    except HTTPError as error:
        return error.code == 503
    return False
