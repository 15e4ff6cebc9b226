"""Settings for Kafka, Redis and the metrics port."""

from typing import Literal

from pydantic import Field, SecretStr

from feelwire_workers.settings.section import File, Section


class KafkaSettings(Section):
    servers: str | None = None
    """Bootstrap servers, as `host:port,host:port`."""
    prefix: str = Field(default="", pattern=r"^[A-Za-z0-9._-]*$")
    """Put before the name of every topic, consumer group and transactional id."""
    create_topics: bool = True
    """Create missing topics at start."""
    partitions: int = Field(default=6, ge=1, le=256)
    """Partitions of `posts` and `opinions` at their creation; the most scorers that can work."""
    replication: int | None = Field(default=None, ge=1)
    """Replicas of the topics when they are created; by default the broker's setting."""
    posts_retention_days: int = Field(default=7, ge=1)
    """How long `posts` and the dead letters are kept."""
    session_timeout_seconds: int = Field(default=30, ge=6, le=600)
    """How long a silent scorer keeps its partitions and its open transaction."""
    tls: bool = False
    """Connect with TLS."""
    ca_file: File | None = None
    """Certificates to trust in place of the system's."""
    cert_file: File | None = None
    """A client certificate."""
    key_file: File | None = None
    """The client certificate's key."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    """How to log in when `username` is set."""
    username: str | None = None
    """The SASL user."""
    password: SecretStr | None = None
    """The SASL password."""
    password_file: File | None = None
    """A file that holds the SASL password."""


class RedisSettings(Section):
    url: SecretStr | None = None
    """`redis://host:port/db`, or `rediss://` for TLS."""
    cluster: bool = False
    """The URL names a node of a Redis Cluster."""
    prefix: str = Field(default="feelwire", pattern=r"^[A-Za-z0-9._-]+$")
    """The start of every key."""
    ca_file: File | None = None
    """Certificates to trust in place of the system's."""
    password: SecretStr | None = None
    """The password, if the URL has none."""
    password_file: File | None = None
    """A file that holds the password."""


class MetricsSettings(Section):
    host: str = "127.0.0.1"
    """The address of /metrics, /healthz and /readyz."""
    port: int | None = Field(default=None, ge=0, le=65535)
    """Their port: by default 9101 for ingest, 9102 for embed, 9103 for scorer; 0 picks one."""
