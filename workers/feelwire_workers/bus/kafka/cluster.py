"""Reaching a Kafka cluster: client options, the topics' creation, and what its errors mean."""

import logging
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from threading import Lock
from typing import Any

from kafka import KafkaAdminClient, errors

from feelwire.layout import HOUR
from feelwire_workers.bus.topics import MAX_VALUE_BYTES, Policy, Topic
from feelwire_workers.errors import FatalError, RetryableError
from feelwire_workers.settings.section import reveal
from feelwire_workers.settings.servers import KafkaSettings

CALL_TIMEOUT_MS = 10_000
MAX_BATCH_BYTES = MAX_VALUE_BYTES + 100_000

_BEYOND_RETRY = (
    errors.AuthorizationError,
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    errors.KafkaConfigurationError,
    errors.InvalidReplicationFactorError,
    errors.InvalidTransactionTimeoutError,
    errors.InvalidSessionTimeoutError,
    errors.MessageSizeTooLargeError,
    errors.PolicyViolationError,
    errors.UnsupportedCodecError,
    ssl.SSLError,
)


class _Refusals(logging.Handler):
    """The client only logs a refused login or certificate, and then reports a timeout."""

    latest = (0.0, "")

    def emit(self, record: logging.LogRecord) -> None:
        cause = record.getMessage().partition("Connection lost: ")[2]
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            self.latest = time.monotonic(), cause
        elif "Sasl" in cause:
            self.latest = time.monotonic(), f"check the username and password ({cause})"


_refusals = _Refusals()
logging.getLogger("kafka.net.connection").addHandler(_refusals)


@contextmanager
def translated_errors() -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except _BEYOND_RETRY as error:
        raise FatalError(f"Kafka refused: {error}") from error
    except (errors.KafkaError, OSError) as error:
        refused_at, cause = _refusals.latest
        if refused_at > started:
            raise FatalError(f"cannot connect to Kafka: {cause}") from error
        cause = str(error) or "no answer in time"
        if "bootstrap" in cause:  # it may also see the connection close before it reads a refusal
            cause += "; if the broker is up, check kafka.tls, and the username and password"
        raise RetryableError(f"Kafka: {cause}") from error


class Cluster:
    def __init__(self, settings: KafkaSettings, policies: Mapping[Topic, Policy]) -> None:
        self.settings = settings
        self._policies = policies
        self._partitions: dict[Topic, int] = {}
        self._lock = Lock()

    def name(self, name: str) -> str:
        return self.settings.prefix + name

    def partitions(self) -> dict[Topic, int]:
        """Each topic's number of partitions. The first call creates the missing topics."""
        with self._lock, translated_errors():
            if not self._partitions:
                with closing(KafkaAdminClient(**self._connection())) as admin:
                    self._create_missing(admin)
                    self._partitions = {topic: self._count(admin, topic) for topic in Topic}
            return self._partitions

    def client_options(self) -> dict[str, Any]:
        self.partitions()
        return {**self._connection(), "allow_auto_create_topics": False, "metrics_enabled": False}

    def _connection(self) -> dict[str, Any]:
        settings = self.settings
        transport = "SSL" if settings.tls else "PLAINTEXT"
        options: dict[str, Any] = {
            "bootstrap_servers": [s.strip() for s in (settings.servers or "").split(",")],
            "client_id": "feelwire",
            "bootstrap_timeout_ms": CALL_TIMEOUT_MS,
            "reconnect_backoff_max_ms": 2_000,
            "security_protocol": f"SASL_{transport}" if settings.username else transport,
        }
        if settings.tls:
            options["ssl_context"] = context = ssl.create_default_context(cafile=settings.ca_file)
            if settings.cert_file:
                context.load_cert_chain(settings.cert_file, settings.key_file)
        if settings.username:
            options["sasl_mechanism"] = settings.sasl_mechanism
            options["sasl_plain_username"] = settings.username
            options["sasl_plain_password"] = reveal(settings.password, settings.password_file)
        return options

    def _create_missing(self, admin: KafkaAdminClient) -> None:
        existing = set(admin.list_topics())
        missing = {
            self.name(topic): {
                "num_partitions": self.settings.partitions if policy.partitioned else 1,
                "replication_factor": self.settings.replication or -1,
                "configs": topic_config(policy),
            }
            for topic, policy in self._policies.items()
            if self.name(topic) not in existing
        }
        if missing and not self.settings.create_topics:
            raise FatalError(f"Kafka lacks {', '.join(missing)}, and kafka.create_topics is off")
        if missing:
            # Another worker may win the race; that error is retried, and finds nothing missing.
            admin.create_topics(missing, timeout_ms=CALL_TIMEOUT_MS, wait_for_metadata=True)

    def _count(self, admin: KafkaAdminClient, topic: Topic) -> int:
        (described,) = admin.describe_topics([self.name(topic)])
        count = len(described["partitions"])
        if not count:
            raise RetryableError(f"Kafka is still creating {self.name(topic)}")
        if count > 1 and not self._policies[topic].partitioned:
            raise FatalError(f"{self.name(topic)} must have one partition, and has {count}")
        return count


def topic_config(policy: Policy) -> dict[str, str]:
    compacts, expires = policy.compact_after is not None, policy.expire_after is not None
    config: dict[str, str | int] = {
        "cleanup.policy": ",".join(["compact"] * compacts + ["delete"] * expires),
        "max.message.bytes": MAX_BATCH_BYTES,
        # Kafka never cleans the segment that it is writing.
        "segment.ms": HOUR * 1000,
    }
    if policy.expire_after:
        config["retention.ms"] = policy.expire_after * 1000
    if policy.compact_after and policy.expire_after:
        config["min.compaction.lag.ms"] = policy.compact_after * 1000
        config["max.compaction.lag.ms"] = (policy.compact_after + HOUR) * 1000
        # A rebuilt store learns of deletions from the tombstones.
        config["delete.retention.ms"] = policy.expire_after * 1000
    return {name: str(value) for name, value in config.items()}
