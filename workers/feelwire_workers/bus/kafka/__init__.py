"""The bus on Kafka."""

from collections.abc import Mapping

from kafka.partitioner.default import murmur2

from feelwire_workers.bus.kafka.cluster import Cluster
from feelwire_workers.bus.kafka.reader import KafkaReader, KafkaRelay
from feelwire_workers.bus.kafka.writer import KafkaWriter
from feelwire_workers.bus.topics import Policy, Topic
from feelwire_workers.settings.servers import KafkaSettings


class KafkaBus:
    def __init__(self, settings: KafkaSettings, policies: Mapping[Topic, Policy]) -> None:
        self._cluster = Cluster(settings, policies)

    def partitions(self, topic: Topic) -> int:
        return self._cluster.partitions()[topic]

    def partition_of(self, topic: Topic, key: str) -> int:
        """Where Kafka's default partitioner puts the key."""
        return int(murmur2(key.encode()) & 0x7FFFFFFF) % self.partitions(topic)

    def writer(self, name: str | None = None) -> KafkaWriter:
        return KafkaWriter(self._cluster, name)

    def reader(self, topic: Topic, group: str | None = None) -> KafkaReader:
        return KafkaReader(self._cluster, topic, group)

    def relay(self, topic: Topic, group: str) -> KafkaRelay:
        return KafkaRelay(self._cluster, topic, group)
