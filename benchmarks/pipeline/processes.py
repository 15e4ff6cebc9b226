"""feelwire's commands as real processes."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from deploy.local.services import free_port

FEELWIRE = (sys.executable, "-m", "feelwire_workers")


def run(environment: Mapping[str, str], *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [*FEELWIRE, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


class Worker:
    def __init__(
        self,
        log: Path,
        environment: Mapping[str, str],
        *arguments: object,
        program: Sequence[str] = FEELWIRE,
    ) -> None:
        self.log = log
        self._environment = environment
        self._command = [*program, *map(str, arguments)]
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        self.port = free_port()
        environment = {**os.environ, **self._environment, "FEELWIRE_METRICS_PORT": str(self.port)}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=log
            )

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(90)

    def get(self, path: str) -> str | None:
        """The body of a 200, and otherwise None."""
        with suppress(OSError), urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=5) as reply:
            return str(reply.read().decode())
        return None

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get(f"/metrics?name[]={name}") or "")
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )
