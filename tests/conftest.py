"""Real servers for the tests that need them, and settings for each pair of adapters."""

import os
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401 (it loads a BLAS of its own, which must be there to be limited)
from hypothesis import settings as hypothesis_settings
from kafka import KafkaProducer
from threadpoolctl import threadpool_limits

from deploy.local import services
from feelwire_workers.settings import load_settings

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
# As the commands do: on a busy machine, BLAS threads make small products a hundred times slower.
threadpool_limits(1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Outside CI, a test whose server cannot be installed is left out, with the reason."""
    report = yield
    missing = call.excinfo and call.excinfo.errisinstance(services.UnavailableError)
    if missing and not os.environ.get("CI"):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, f"left out: {call.excinfo.value}")
    return report


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("FEELWIRE_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    services.make_certificate(folder)
    return folder


@pytest.fixture(scope="session")
def kafka_server(tmp_path_factory, certificate):
    secure = services.secure_listener(certificate)
    with services.Kafka(tmp_path_factory.mktemp("kafka"), secure) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with services.Redis(tmp_path_factory.mktemp("redis"), "--save", "") as server:
        yield server


@pytest.fixture
def embedded_settings(tmp_path):
    return load_settings(state=tmp_path / "state", model="fast")


@pytest.fixture
def server_environment(kafka_server, redis_server, tmp_path):
    """FEELWIRE_* variables for the real servers, with topics and keys of this test's own."""
    prefix = uuid.uuid4().hex[:8]
    return {
        "FEELWIRE_KAFKA_SERVERS": kafka_server.address,
        "FEELWIRE_KAFKA_PREFIX": f"{prefix}.",
        "FEELWIRE_KAFKA_PARTITIONS": "3",
        "FEELWIRE_KAFKA_SESSION_TIMEOUT_SECONDS": "6",
        "FEELWIRE_REDIS_URL": redis_server.url,
        "FEELWIRE_REDIS_PREFIX": prefix,
        "FEELWIRE_STATE": str(tmp_path / "state"),
        "FEELWIRE_METRICS_PORT": "0",
        "FEELWIRE_MODEL": "fast",
    }


@pytest.fixture
def server_settings(server_environment):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in server_environment.items():
            patch.setenv(name, value)
        return load_settings()


@pytest.fixture
def late_commits(monkeypatch):
    """Kafka answers a commit before its readers can see it. This stretches that moment."""
    queues = defaultdict(lambda: ThreadPoolExecutor(1))

    def in_turn(method, delay=None):
        """A writer's calls keep their order. One with a delay returns at once."""
        real = getattr(KafkaProducer, method)

        def call(producer, **options):
            queue = queues[producer.config["transactional_id"]]
            queue.submit(time.sleep, delay or 0)
            done = queue.submit(real, producer, **options)
            if delay is None:
                done.result()

        monkeypatch.setattr(KafkaProducer, method, call)

    in_turn("init_transactions")
    in_turn("begin_transaction")
    in_turn("commit_transaction", delay=0.7)
    in_turn("close", delay=0)
    monkeypatch.delattr(KafkaProducer, "__del__")  # it would close again, from any thread
    yield
    for queue in queues.values():
        queue.shutdown()


@pytest.fixture(params=["embedded", "server"])
def settings(request):
    """Runs a test once on SQLite, and once on Kafka and Redis."""
    return request.getfixturevalue(f"{request.param}_settings")
