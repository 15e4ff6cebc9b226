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

from deploy.checks.tools import ROOT
from deploy.local.services import Kafka, make_certificate, secure_listener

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
    make_certificate(folder)
    secure = secure_listener(folder) | {
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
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
