"""A local Kafka set up as Strimzi would from deploy/strimzi: TLS, SCRAM, its ACLs and topics."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import yaml
from kafka import KafkaAdminClient
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from deploy.checks.tools import ROOT, run
from deploy.local.services import Kafka, require

EXAMPLE = ROOT / "deploy/strimzi"
PASSWORD = "kafka-password"

_RESOURCES = {
    "topic": ResourceType.TOPIC,
    "group": ResourceType.GROUP,
    "transactionalId": ResourceType.TRANSACTIONAL_ID,
}
_PATTERNS = {"prefix": ACLResourcePatternType.PREFIXED, "literal": ACLResourcePatternType.LITERAL}


@contextmanager
def secured_kafka(folder: Path) -> Iterator[Kafka]:
    """Its certificate is cert.pem in the folder."""
    folder.mkdir()
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out cert.pem"
    subject = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    run(require("openssl"), *request.split(), *subject.split(), cwd=folder)
    keystore = folder / "keystore.pem"
    keystore.write_text((folder / "key.pem").read_text() + (folder / "cert.pem").read_text())
    secure = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(keystore),
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.secure.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",  # the plain listener, which only this module uses
    }
    with Kafka(folder, secure) as kafka:
        with closing(KafkaAdminClient(bootstrap_servers=kafka.address)) as admin:
            _create_user(admin)
            _create_topics(admin)
        yield kafka


def _create_user(admin: KafkaAdminClient) -> None:
    user = yaml.safe_load((EXAMPLE / "user.yaml").read_text())
    name = user["metadata"]["name"]
    login = UserScramCredentialUpsertion(name, ScramMechanism.SCRAM_SHA_512, PASSWORD)
    admin.alter_user_scram_credentials([login])
    for rule in user["spec"]["authorization"]["acls"]:
        kind, text, pattern = (rule["resource"][key] for key in ("type", "name", "patternType"))
        resource = ResourcePattern(_RESOURCES[kind], text, _PATTERNS[pattern])
        for operation in (ACLOperation[word.upper()] for word in rule["operations"]):
            acl = ACL(f"User:{name}", "*", operation, ACLPermissionType.ALLOW, resource)
            admin.create_acls([acl])


def _create_topics(admin: KafkaAdminClient) -> None:
    topics = {
        topic["metadata"]["name"]: {
            "num_partitions": topic["spec"]["partitions"],
            "replication_factor": 1,
            "configs": topic["spec"]["config"],
        }
        for topic in yaml.safe_load_all((EXAMPLE / "topics.yaml").read_text())
    }
    admin.create_topics(topics, wait_for_metadata=True)
