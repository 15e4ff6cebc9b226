"""The message bus: Kafka, or SQLite in the state folder."""

from feelwire_workers.bus.base import Bus
from feelwire_workers.bus.topics import policies
from feelwire_workers.settings import Settings


def open_bus(settings: Settings) -> Bus:
    if settings.kafka.servers:
        from feelwire_workers.bus.kafka import KafkaBus

        return KafkaBus(settings.kafka, policies(settings))
    from feelwire_workers.bus.sqlite import SqliteBus

    return SqliteBus(settings.state, policies(settings))
