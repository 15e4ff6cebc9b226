"""Turns `posts` into `opinions`, with the offsets in the same transaction."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
import structlog

from feelwire.analyzer import Analyzer, check_matches
from feelwire.errors import InvalidInputError
from feelwire.models.base import Model
from feelwire.records import (
    AccountDeletion,
    Deletion,
    Match,
    Opinion,
    Post,
    PostEvent,
    Repost,
    ScoredPost,
)
from feelwire.targets import Matcher
from feelwire_workers import metrics
from feelwire_workers.bus.base import Bus, Message, Outgoing
from feelwire_workers.bus.topics import MAX_VALUE_BYTES, SCORERS, Topic
from feelwire_workers.dead_letters import UNDECODABLE, count_dead_letters, reject
from feelwire_workers.errors import FatalError
from feelwire_workers.vector_feed import VectorFeed
from feelwire_workers.watch import Watch

BATCH_SIZE = 2_000
BATCH_BYTES = 1_000_000

_decode = msgspec.json.Decoder(PostEvent).decode
_encode = msgspec.json.Encoder().encode
_OUTCOMES = {Post: "scored", Repost: "repost", Deletion: "deletion", AccountDeletion: "deletion"}

log = structlog.get_logger()


class ScoreStage:
    name = "score"

    def __init__(self, bus: Bus, feed: VectorFeed, watch: Watch) -> None:
        """`feed` and `watch` are asked before each batch, so either can change in between."""
        self._bus = bus
        self._relay = bus.relay(Topic.POSTS, SCORERS)
        self._feed = feed
        self._watch = watch
        self._model_name = ""
        self._limit = 64

    def step(self) -> None:
        messages = self._relay.poll(self._limit)
        analyzer = Analyzer(self._current_model())
        batch = _Batch(self._bus)
        if messages:
            with metrics.BATCH_SECONDS.labels(self.name).time():
                batch.score(messages, analyzer, self._watch.current().matcher)
                self._relay.commit(batch.output)
            # Long posts come in smaller batches, so that one never outlasts the group's patience.
            size = sum(len(message.value or b"") for message in messages) + 1
            self._limit = max(1, min(BATCH_SIZE, BATCH_BYTES * len(messages) // size))
        self._count(batch)

    def drained(self) -> bool:
        return self._relay.at_end()

    def close(self) -> None:
        self._relay.close()
        self._feed.close()

    def _current_model(self) -> Model:
        model = self._feed.current()
        if model.name != self._model_name:
            self._model_name = model.name
            log.info("scoring", model=model.name)
            metrics.MODEL.clear()
            metrics.MODEL.labels(model.name).set(1)
        return model

    def _count(self, batch: "_Batch") -> None:
        count_dead_letters(self.name, batch.outcomes.pop("invalid", 0))
        for outcome, number in batch.outcomes.items():
            metrics.RECORDS.labels(self.name, outcome).inc(number)
        for (target, polarity, emotion), number in batch.opinions.items():
            metrics.OPINIONS.labels(metrics.target_label(target), polarity, emotion).inc(number)
        metrics.LAG.labels(self.name).set(self._relay.lag())


class _Batch:
    """One result for each message, in the messages' order."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self.output: list[Outgoing] = []
        self.outcomes: Counter[str] = Counter()
        self.opinions: Counter[tuple[str, str, str]] = Counter()

    def score(self, messages: Sequence[Message], analyzer: Analyzer, matcher: Matcher) -> None:
        events = [_read(message, matcher) for message in messages]
        judged = _judge(analyzer, [(e, e.matches or ()) for e in events if isinstance(e, Post)])
        for message, event in zip(messages, events, strict=True):
            try:
                if isinstance(event, InvalidInputError):
                    raise event
                if isinstance(event, Post):
                    self._add_opinions(message, event, next(judged))
                else:
                    self._pass_on(message, event)
                self.outcomes[_OUTCOMES[type(event)]] += 1
            except InvalidInputError as error:
                self.output.append(reject(message, error))
                self.outcomes["invalid"] += 1

    def _add_opinions(
        self, message: Message, post: Post, opinions: list[Opinion] | InvalidInputError
    ) -> None:
        if isinstance(opinions, InvalidInputError):
            raise opinions
        value = _encode(
            ScoredPost(
                source=post.source,
                id=post.id,
                created_at=post.created_at,
                first_id=post.first_id,
                revision=post.revision,
                author=post.author,
                earlier_edits=post.earlier_edits,
                restores=post.restores,
                opinions=tuple(opinions),
            )
        )
        if len(value) > MAX_VALUE_BYTES:
            raise InvalidInputError(
                f"its {len(opinions):,} opinions exceed the limit of {MAX_VALUE_BYTES:,} bytes"
            )
        self._add(message, post.key, value, home=post.key)
        self.opinions.update((o.target or "", o.polarity, o.emotion) for o in opinions)

    def _pass_on(self, message: Message, event: Repost | Deletion | AccountDeletion) -> None:
        match event:
            case Repost():  # to the shard that holds its original
                self._add(message, event.key, _encode(event), home=event.original)
            case Deletion() if event.key.startswith("x:"):  # it may name an edit of any post
                self._add_everywhere(message, event.key, None)
            case Deletion():
                self._add(message, event.key, None, home=event.key)
            case AccountDeletion():  # any shard may hold the author's posts
                self._add_everywhere(message, event.key, _encode(event))

    def _add_everywhere(self, message: Message, key: str, value: bytes | None) -> None:
        self.output += [
            Outgoing(Topic.OPINIONS, key, value, partition, message.time)
            for partition in range(self._bus.partitions(Topic.OPINIONS))
        ]

    def _add(self, message: Message, key: str, value: bytes | None, home: str) -> None:
        partition = self._bus.partition_of(Topic.OPINIONS, home)
        self.output.append(Outgoing(Topic.OPINIONS, key, value, partition, message.time))


def _read(message: Message, matcher: Matcher) -> PostEvent | InvalidInputError:
    try:
        if message.value is None:
            return msgspec.convert({"key": message.key}, Deletion)
        event: PostEvent = _decode(message.value)
        if isinstance(event, Post) and event.matches is None:
            if not matcher.targets:
                raise InvalidInputError("the post has no matches, and this scorer tracks nothing")
            return msgspec.structs.replace(event, matches=matcher.find(event.text))
        if isinstance(event, Post):
            check_matches(event.text, event.matches or ())
    except (*UNDECODABLE, InvalidInputError) as error:
        return InvalidInputError(str(error))
    return event


def _judge(
    analyzer: Analyzer, posts: list[tuple[Post, Sequence[Match]]]
) -> Iterator[list[Opinion] | InvalidInputError]:
    """Halves a batch that fails, until the post that poisons it stands alone."""
    try:
        yield from analyzer.judge(posts)
    except MemoryError:
        raise
    except Exception as error:
        if len(posts) > 1:
            yield from _judge(analyzer, posts[: len(posts) // 2])
            yield from _judge(analyzer, posts[len(posts) // 2 :])
            return
        _require_working(analyzer)
        yield InvalidInputError(f"the model failed on this post: {error!r}")


def _require_working(analyzer: Analyzer) -> None:
    """A model that fails on everything must not turn the whole topic into dead letters."""
    try:
        analyzer.analyze("A plain post")
    except Exception as error:
        raise FatalError(f"the model {analyzer.model.name} fails on any post: {error!r}") from error
