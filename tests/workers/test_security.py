"""TLS and passwords, against the real servers."""

from contextlib import closing

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from deploy.local import services
from deploy.local.services import KAFKA_PASSWORD, KAFKA_USER
from feelwire.errors import FeelwireError
from feelwire_workers.bus import open_bus
from feelwire_workers.bus.base import Outgoing, latest_values
from feelwire_workers.bus.topics import Topic
from feelwire_workers.errors import FatalError
from feelwire_workers.settings import load_settings
from feelwire_workers.store import open_store


@pytest.fixture(scope="module")
def secure_kafka(kafka_server, certificate):
    with closing(KafkaAdminClient(bootstrap_servers=kafka_server.address)) as admin:
        user = UserScramCredentialUpsertion(
            KAFKA_USER, ScramMechanism.SCRAM_SHA_512, KAFKA_PASSWORD
        )
        admin.alter_user_scram_credentials([user])
    password_file = certificate / "kafka-password"
    password_file.write_text(KAFKA_PASSWORD + "\n")
    return {
        "servers": kafka_server.secure_address,
        "prefix": "secure.",
        "tls": True,
        "ca_file": certificate / "cert.pem",
        "username": KAFKA_USER,
        "password_file": password_file,
    }


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_kafka_with_tls_and_sasl(secure_kafka, mechanism):
    bus = open_bus(load_settings(kafka={**secure_kafka, "sasl_mechanism": mechanism}))
    with closing(bus.writer()) as writer:
        writer.send([Outgoing(Topic.STATE, "key", mechanism.encode())])
    assert latest_values(bus, Topic.STATE) == {"key": mechanism.encode()}


@pytest.mark.parametrize(
    ("change", "kind", "cause"),
    [
        ({"password_file": None, "password": "wrong-8841"}, FeelwireError, "username and password"),
        ({"ca_file": None}, FatalError, "certificate"),
    ],
)
def test_kafka_refusals_name_the_cause(secure_kafka, change, kind, cause, monkeypatch):
    monkeypatch.setattr("feelwire_workers.bus.kafka.cluster.CALL_TIMEOUT_MS", 2_000)
    bus = open_bus(load_settings(kafka={**secure_kafka, **change}))
    with pytest.raises(kind, match=cause) as refusal:
        bus.partitions(Topic.POSTS)
    assert "wrong-8841" not in str(refusal.value)


def test_redis_with_tls_and_a_password(tmp_path, certificate):
    cert, password_file = certificate / "cert.pem", tmp_path / "password"
    password_file.write_text("redis-secret\n")
    options = ["--tls-cert-file", str(cert), "--tls-key-file", str(certificate / "key.pem")]
    options += ["--tls-auth-clients", "no", "--requirepass", "redis-secret"]
    with services.Redis(tmp_path, *options, tls=True) as server:

        def offset(**given):
            return (
                open_store(load_settings(redis={"url": server.url, **given})).shard(0).position()[0]
            )

        assert offset(ca_file=cert, password_file=password_file) == 0
        with pytest.raises(FatalError, match="Redis refused"):
            offset(ca_file=cert, password="wrong")
        with pytest.raises(FatalError, match="certificate"):
            offset(password_file=password_file)
