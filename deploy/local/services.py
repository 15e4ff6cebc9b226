"""Starts a real Kafka and a real Redis on free loopback ports, installing what is missing.

    python3 deploy/local/services.py             # run both until Ctrl-C
    python3 deploy/local/services.py --install   # only install

The tests and benchmarks import it. It needs nothing but the standard library.
"""

import argparse
import base64
import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

POM = Path(__file__).with_name("pom.xml")
CACHE = Path(__file__).parents[2] / ".cache"
DEBIAN_PACKAGES = {
    "java": "default-jre-headless",
    "kcat": "kcat",
    "mvn": "maven",
    "openssl": "openssl",
    "promtool": "prometheus",
    "redis-server": "redis-server",
}
START_SECONDS = 120
KAFKA_USER, KAFKA_PASSWORD = "feelwire", "kafka-secret-4417"


class UnavailableError(RuntimeError):
    """A program that is not here and could not be installed or started."""


def require(program: str) -> str:
    """The program's path. Where it is missing, apt installs it if that needs no password."""
    package = DEBIAN_PACKAGES.get(program, program)
    if not shutil.which(program) and shutil.which("apt-get"):
        as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        with suppress(OSError):
            for step in (["update"], ["install", "--yes", "--no-install-recommends", package]):
                subprocess.run([*apt, *step], capture_output=True, check=False)
    if found := shutil.which(program):
        return found
    raise UnavailableError(f"{program} is missing and could not be installed (Debian: {package})")


def kafka_jars() -> Path:
    jars = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not jars.exists():
        CACHE.mkdir(exist_ok=True)
        partial = tempfile.mkdtemp(dir=CACHE)
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        _run(
            "fetching Kafka from Maven Central", [require("mvn"), "-q", "-B", "-f", str(POM), *goal]
        )
        Path(partial).rename(jars)
    return jars


def install() -> None:
    require("redis-server")
    require("java")
    kafka_jars()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def process_status(pid: int, field: str) -> int:
    """A number that Linux keeps about a process, such as VmHWM: its peak memory, in KiB."""
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def make_certificate(folder: Path) -> None:
    """Writes a self-signed cert.pem for 127.0.0.1, its key.pem, and both.pem."""
    folder.mkdir(parents=True, exist_ok=True)
    key, certificate = folder / "key.pem", folder / "cert.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1"
    command = [require("openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    _run("making a certificate", [*command, "-keyout", str(key), "-out", str(certificate)])
    (folder / "both.pem").write_text(key.read_text() + certificate.read_text())


def secure_listener(certificate_folder: Path) -> dict[str, str]:
    """Kafka's settings for TLS. KAFKA_USER may log in by PLAIN; SCRAM has no user at first."""
    login = "org.apache.kafka.common.security.{} required {};"
    return {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(certificate_folder / "both.pem"),
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.secure.plain.sasl.jaas.config": login.format(
            "plain.PlainLoginModule", f'user_{KAFKA_USER}="{KAFKA_PASSWORD}"'
        ),
        "listener.name.secure.scram-sha-512.sasl.jaas.config": login.format(
            "scram.ScramLoginModule", ""
        ),
    }


def _run(purpose: str, command: Sequence[str]) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise UnavailableError(f"{purpose} failed:\n{(result.stdout + result.stderr)[-2000:]}")


class Server:
    """A server that can be killed and started again on the same port and data."""

    process: subprocess.Popen[bytes]

    def __init__(self, folder: Path, port: int, command: Sequence[str]) -> None:
        self.port = port
        self._folder = folder
        self._command = command

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        log = self._folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self._command, cwd=self._folder, stdout=output, stderr=output
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
                return
            time.sleep(0.1)
        self.kill()
        raise UnavailableError(f"{self._command[0]} did not start:\n{log.read_text()[-2000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Redis(Server):
    def __init__(self, folder: Path, *options: str, tls: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        port = free_port()
        ports = ["--port", "0", "--tls-port", str(port)] if tls else ["--port", str(port)]
        command = [require("redis-server"), "--bind", "127.0.0.1", *ports, *options]
        super().__init__(folder, port, command)
        self.url = f"{'rediss' if tls else 'redis'}://127.0.0.1:{port}/0"


class Kafka(Server):
    """One KRaft node. With `secure`, the settings of a second listener that is named SECURE."""

    def __init__(
        self, folder: Path, secure: Mapping[str, str] | None = None, proxy_port: int | None = None
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        port, controller = free_port(), f"127.0.0.1:{free_port()}"
        self.address = f"127.0.0.1:{proxy_port or port}"
        self.secure_address = f"127.0.0.1:{free_port()}"
        second = f",SECURE://{self.secure_address}" if secure else ""
        protocols = "PLAIN:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL"
        settings = {
            "process.roles": "broker,controller",
            "node.id": "1",
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAIN",
            "listeners": f"PLAIN://127.0.0.1:{port}{second},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAIN://{self.address}{second}",
            "listener.security.protocol.map": protocols,
            "log.dirs": (folder / "data").resolve().as_posix(),
            "log.cleaner.dedupe.buffer.size": "16000000",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": "0",
            "offsets.topic.num.partitions": "1",
            "offsets.topic.replication.factor": "1",
            "transaction.state.log.num.partitions": "1",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
            **(secure or {}),
        }
        config = (folder / "server.properties").resolve()
        config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        # These flags trade the broker's peak speed for a quick start on a small machine.
        java = [require("java"), "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        java += ["-cp", str(kafka_jars() / "*")]
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        arguments = ["format", f"--cluster-id={cluster_id}", "--config", str(config)]
        _run("formatting Kafka (needs Java 17)", [*java, "kafka.tools.StorageTool", *arguments])
        super().__init__(folder, port, [*java, "kafka.Kafka", str(config)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Run Kafka and Redis on loopback until Ctrl-C.")
    parser.add_argument("--install", action="store_true", help="install them, and start nothing")
    if parser.parse_args().install:
        install()
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="feelwire-") as folder,
        Redis(Path(folder, "redis")) as redis,
        Kafka(Path(folder, "kafka")) as kafka,
    ):
        print(f"export FEELWIRE_KAFKA_SERVERS={kafka.address} FEELWIRE_REDIS_URL={redis.url}")
        print("# Their data is erased when you press Ctrl-C.", flush=True)
        kafka.process.wait()


if __name__ == "__main__":
    try:
        main()
    except UnavailableError as error:
        sys.exit(str(error))
