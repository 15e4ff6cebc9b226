"""Writing to Kafka, one transaction a batch."""

from collections.abc import Sequence
from concurrent.futures import Future
from threading import Thread
from typing import Any, NamedTuple
from uuid import uuid4

from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from feelwire_workers.bus.base import Outgoing
from feelwire_workers.bus.kafka.cluster import (
    CALL_TIMEOUT_MS,
    MAX_BATCH_BYTES,
    Cluster,
    translated_errors,
)

_TRANSACTION_SECONDS = 15


class Consumed(NamedTuple):
    """Offsets to commit with a transaction, and the membership under which they were read."""

    offsets: dict[TopicPartition, OffsetAndMetadata]
    membership: Any


class KafkaWriter:
    """Only one batch is ever in flight, which bounds the client's unbounded buffer."""

    def __init__(self, cluster: Cluster, name: str | None) -> None:
        self._cluster = cluster
        self._id = cluster.name(f"feelwire-{name or uuid4().hex}")
        self._producer: KafkaProducer | None = None

    def open(self) -> None:
        if self._producer is None:
            with translated_errors():
                self._producer = KafkaProducer(
                    **self._cluster.client_options(),
                    transactional_id=self._id,
                    transaction_timeout_ms=self._cluster.settings.session_timeout_seconds * 1000,
                    max_block_ms=CALL_TIMEOUT_MS,
                    max_request_size=MAX_BATCH_BYTES,
                    batch_size=1 << 19,
                    linger_ms=1_000,  # the commit flushes
                    retry_backoff_ms=10,
                )
                try:
                    self._producer.init_transactions()
                except KafkaError:
                    self.close()
                    raise

    def send(self, messages: Sequence[Outgoing], consumed: Consumed | None = None) -> None:
        if not messages and not consumed:
            return
        self.open()
        producer = self._producer
        done: Future[None] = Future()

        def transact() -> None:
            try:
                self._transact(producer, messages, consumed)
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)

        # The client's transaction calls have no timeout, so in an outage they would hang the loop.
        Thread(target=transact, daemon=True).start()
        with translated_errors():
            try:
                done.result(_TRANSACTION_SECONDS)
            except Exception:
                # The next producer takes the same id, which ends this transaction one way or other.
                self.close()
                raise

    def close(self) -> None:
        if self._producer is not None:
            producer, self._producer = self._producer, None
            try:
                producer.close(timeout=0)
            except KafkaError:
                # With records unsent, the client gives up closing and leaves its thread running.
                producer._sender.force_close()
                producer._closed = True

    def _transact(
        self, producer: KafkaProducer, messages: Sequence[Outgoing], consumed: Consumed | None
    ) -> None:
        producer.begin_transaction()
        receipts = [
            producer.send(
                self._cluster.name(message.topic),
                message.value,
                None if message.key is None else message.key.encode(),
                partition=message.partition,
                timestamp_ms=None if message.time is None else int(message.time * 1000),
            )
            for message in messages
        ]
        producer.flush(_TRANSACTION_SECONDS)
        for receipt in receipts:
            if not receipt.succeeded():
                receipt.get(timeout=1)
        if consumed:
            producer.send_offsets_to_transaction(*consumed)
        producer.commit_transaction()
