"""The library's front door: texts and targets in, opinions out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from operator import index
from pathlib import Path

from feelwire.errors import InvalidInputError, ModelError
from feelwire.models import DEFAULT_MODEL, load_model
from feelwire.models.base import Model, Question, Verdict
from feelwire.records import MAX_POST_LENGTH, POLARITIES, Match, Opinion, Phrase, Post, Span
from feelwire.targets import Matcher, Target

Targets = Iterable[str | Target] | Matcher | None

BATCH_SIZE = 512


class Analyzer:
    """Gives the polarity, emotion and cause for each target that a post mentions.

    `model` is "accurate", "fast", a model folder or a loaded model.
    """

    def __init__(self, model: str | Path | Model = DEFAULT_MODEL, *, threads: int = 1) -> None:
        self.model = load_model(model, threads) if isinstance(model, str | Path) else model
        if not hasattr(self.model, "judge"):
            raise ModelError(f'a model is "accurate", "fast" or a folder, not {model!r:.40}')

    def analyze(
        self,
        text: str | Post,
        targets: Targets = None,
        *,
        spans: Mapping[str, Sequence[Span]] | None = None,
    ) -> list[Opinion]:
        """One opinion for each target mentioned; with `targets` left out, one for the whole post.

        `spans` gives each target's mentions in place of matching.
        """
        if spans is None:
            return self.judge([(text, _matches(_text_of(text), _as_matcher(targets)))])[0]
        try:
            matches = [_given_match(Target(name), found) for name, found in spans.items()]
        except (AttributeError, TypeError, ValueError):
            raise InvalidInputError('spans must be like {"Acme": [(0, 4), (9, 13)]}') from None
        check_matches(_text_of(text), matches)
        return self.judge([(text, matches)])[0]

    def analyze_many(
        self, texts: Iterable[str | Post], targets: Targets = None
    ) -> Iterator[list[Opinion]]:
        """What `analyze` gives for each text in turn. Texts are read lazily, a batch at a time."""
        if isinstance(texts, str):
            raise InvalidInputError("analyze_many takes several texts; for one, call analyze")
        if hasattr(texts, "columns"):  # a DataFrame would yield the names of its columns
            raise InvalidInputError('analyze_many takes one column of a table, like table["text"]')
        return self._batches(iter(texts), _as_matcher(targets))

    def judge(
        self, posts: Sequence[tuple[str | Post, Sequence[Match | None]]]
    ) -> list[list[Opinion]]:
        """The opinions of one batch of posts already matched. None stands for the whole post."""
        questions = [
            Question(_text_of(post), [match.mentions if match else () for match in matches])
            for post, matches in posts
            if matches
        ]
        verdicts = iter(self.model.judge(questions) if questions else ())
        name = self.model.name
        return [
            [_opinion(post, match, next(verdicts), name) for match in matches]
            for post, matches in posts
        ]

    def _batches(
        self, texts: Iterator[str | Post], matcher: Matcher | None
    ) -> Iterator[list[Opinion]]:
        done = 0
        while batch := list(islice(texts, BATCH_SIZE)):
            matched = []
            try:
                for post in batch:
                    matched.append((post, _matches(_text_of(post), matcher)))
            except InvalidInputError as error:
                yield from self.judge(matched)
                number = done + len(matched)
                raise InvalidInputError(f"the text at index {number}: {error}") from None
            yield from self.judge(matched)
            done += len(batch)


def check_matches(text: str, matches: Iterable[Match]) -> None:
    """Refuse mentions, given by a caller, that a model could not read."""
    for match in matches:
        spans = match.mentions
        if (
            not spans
            or not all(0 <= start < end <= len(text) for start, end in spans)
            or any(first[1] > second[0] for first, second in pairwise(spans))
        ):
            raise InvalidInputError(
                f"the mentions of {match.target!r} must be one or more separate spans, in order, "
                f"within the text's {len(text)} characters; got {list(spans[:5])}"
            )


def _given_match(target: Target, spans: Iterable[Span]) -> Match:
    """With plain integers, since numpy's cannot be written as JSON."""
    mentions = tuple(sorted((index(start), index(end)) for start, end in spans))
    return Match(target.name, target.stable_id, mentions)


def _matches(text: str, matcher: Matcher | None) -> Sequence[Match | None]:
    if matcher:
        return matcher.find(text)
    return (None,) if text.strip() else ()


def _text_of(post: str | Post) -> str:
    text = post.text if isinstance(post, Post) else post
    if not isinstance(text, str):
        raise InvalidInputError(f"a post must be a string, not {text!r:.40}")
    if len(text) > MAX_POST_LENGTH:
        raise InvalidInputError(
            f"a post may have {MAX_POST_LENGTH:,} characters, and this one has {len(text):,}"
        )
    # Half an emoji, left by a cut in UTF-16, becomes "?" so that offsets hold.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _as_matcher(targets: Targets) -> Matcher | None:
    if targets is None or isinstance(targets, Matcher):
        return targets
    listed = (targets,) if isinstance(targets, str | Target) else tuple(targets)
    for target in listed:
        if not isinstance(target, str | Target):
            raise InvalidInputError(f"a target must be a name or a Target, not {target!r:.40}")
    return _cached_matcher(listed) if listed else None


_cached_matcher = lru_cache(maxsize=8)(Matcher)


def _opinion(post: str | Post, match: Match | None, verdict: Verdict, model: str) -> Opinion:
    known = post if isinstance(post, Post) else None
    text = post.text if isinstance(post, Post) else str(post)  # numpy's cannot be written as JSON
    chances = (verdict.negative, verdict.neutral, verdict.positive)
    confidence = max(chances)
    return Opinion(
        post_id=known.id if known else None,
        source=known.source if known else None,
        created_at=known.created_at if known else None,
        text=text,
        target=match.target if match else None,
        target_id=match.target_id if match else None,
        mentions=match.mentions if match else (),
        polarity=POLARITIES[chances.index(confidence)],
        confidence=round(confidence * 1000) / 1000,
        score=round((verdict.positive - verdict.negative) * 1000) / 1000,
        emotion=verdict.emotion,
        cue=Phrase.cut(text, verdict.cue),
        cause=Phrase.cut(text, verdict.cause),
        model=model,
    )
