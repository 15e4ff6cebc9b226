"""From questions to verdicts."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from feelwire.errors import ModelError
from feelwire.models.base import Question, Verdict
from feelwire.models.fast.causes import Scene, best_of_each
from feelwire.models.fast.chunker import CuePlaces, chunk
from feelwire.models.fast.contexts import WHOLE_POST_STRIDE, Contexts, contexts_of
from feelwire.models.fast.cues import EMOTIONS_OF, choose_cues
from feelwire.models.fast.polarity import Scorer, Space
from feelwire.models.fast.tokens import Reader
from feelwire.models.fast.weights import HEADS_FILE, VECTORS_FILE, Weights
from feelwire.records import EMOTIONS, POLARITIES, Span
from feelwire.vectors import Floats, Ints, WordVectors

# These bound the memory, however many targets and mentions a batch has.
CONTEXTS_AT_ONCE = 1200
TARGETS_AT_ONCE = 64  # of one post

_NEUTRAL, _NONE = POLARITIES.index("neutral"), EMOTIONS.index("none")
_ALLOWED = [EMOTIONS_OF[polarity] for polarity in POLARITIES]
_EMOTION_FITS = np.array([[emotion in allowed for emotion in EMOTIONS] for allowed in _ALLOWED])


class FastModel:
    def __init__(
        self,
        base_name: str,
        vectors: WordVectors,
        weights: Weights,
        stand_ins: Mapping[str, str] | None = None,
    ) -> None:
        widths = (vectors.skipgram.shape[1], vectors.sentiment.shape[1])
        expected = (weights.head.zoned.shape[1] - len(weights.axis), len(weights.axis))
        if widths != expected:
            raise ModelError(f"{base_name} needs vectors of {expected} dimensions, not {widths}")
        self.base_name, self.vectors, self.weights = base_name, vectors, weights
        self.space = Space.of(vectors, weights.lexicon, weights.axis)
        self.reader = Reader(vectors.rows, stand_ins)
        self.scorer = Scorer(weights.head, self.space)
        self._word_emotions = self.space.table @ weights.emotions[:-1]

    @classmethod
    def from_files(cls, name: str, files: Mapping[str, bytes]) -> "FastModel":
        if missing := sorted({VECTORS_FILE, HEADS_FILE} - files.keys()):
            raise ModelError(f"the model {name} lacks {' and '.join(missing)}")
        vectors = WordVectors.from_bytes(files[VECTORS_FILE])
        return cls(name, vectors, Weights.from_bytes(files[HEADS_FILE]))

    @property
    def name(self) -> str:
        return f"{self.base_name}+vectors-{self.vectors.version}"

    def with_vectors(
        self, vectors: WordVectors, stand_ins: Mapping[str, str] | None = None
    ) -> "FastModel":
        """The same model on later vectors, which must have stayed in the space of its own.

        A word in `stand_ins` is read as the word that it maps to.
        """
        return FastModel(self.base_name, vectors, self.weights, stand_ins)

    def chances(self, questions: Sequence[Question]) -> Floats:
        """Polarity alone: a row for each target of each question, a column for each polarity."""
        scores = [
            mean_by_target(each, self.scorer.scores(each)) for each in self._batches(questions)
        ]
        nothing = np.zeros((0, len(POLARITIES)), np.float32)
        return self.weights.head.chances(np.concatenate([nothing, *scores]))

    def judge(self, questions: Sequence[Question]) -> list[Verdict]:
        return [verdict for batch in self._batches(questions) for verdict in self._judge(batch)]

    def _batches(self, questions: Sequence[Question]) -> Iterator[Contexts]:
        return batched_contexts(self.reader, questions)

    def _judge(self, contexts: Contexts) -> Iterator[Verdict]:
        scores = self.scorer.scores(contexts)
        chances = self.weights.head.chances(mean_by_target(contexts, scores))
        polarities = chances.argmax(axis=1)
        emotions = np.full(len(chances), _NONE)
        cues: list[Span | None] = [None] * len(chances)
        causes = cues.copy()
        if len(felt := np.flatnonzero(polarities != _NEUTRAL)):
            # The feeling is looked for around the mention that shows it most.
            strength = scores[np.arange(len(scores)), polarities[contexts.targets]]
            chosen = contexts.select(best_of_each(contexts.targets, strength)[felt])
            scene = self._scene(chosen, polarities[felt])
            emotions[felt] = scene.emotions
            present, firsts, lasts = scene.cues
            _fill(cues, chosen, np.flatnonzero(present), firsts[present], lasts[present])
            _fill(causes, chosen, *self.weights.extractor.extract(scene))
        named = [EMOTIONS[index] for index in emotions.tolist()]
        return map(Verdict, *chances.T.tolist(), named, cues, causes)

    def _scene(self, contexts: Contexts, polarities: Ints) -> Scene:
        """A cue names the emotion. Without one, it is told from the sum of the word vectors."""
        found = choose_cues(contexts, [_ALLOWED[index] for index in polarities.tolist()])
        cues = CuePlaces.of(contexts, found)
        scores = contexts.sums(self._word_emotions.take(contexts.rows, axis=0))
        scores += self.weights.emotions[-1]
        emotions = np.where(_EMOTION_FITS[polarities], scores, -np.inf).argmax(axis=1)
        emotions[cues.present] = [EMOTIONS.index(cue.emotion) for cue in found if cue]
        leanings = self.space.leanings[contexts.rows]
        return Scene(contexts, emotions, cues, chunk(contexts, cues), leanings)


def batched_contexts(reader: Reader, questions: Sequence[Question]) -> Iterator[Contexts]:
    """The contexts of every target, in order, some hundreds at a time."""
    batch: list[Question] = []
    load = 0
    for question in questions:
        text, targets = question
        for first in range(0, len(targets), TARGETS_AT_ONCE):
            some = targets[first : first + TARGETS_AT_ONCE]
            batch.append(question if len(some) == len(targets) else Question(text, some))
            load += (sum(map(len, some)) or 1) + len(text) // WHOLE_POST_STRIDE
            if load >= CONTEXTS_AT_ONCE:
                yield contexts_of(reader.read([text for text, _ in batch]), batch)
                batch, load = [], 0
    if batch:
        yield contexts_of(reader.read([text for text, _ in batch]), batch)


def mean_by_target(contexts: Contexts, values: Floats) -> Floats:
    """The mean of the rows of `values`, one a context, over each target's mentions."""
    counts = np.bincount(contexts.targets)
    if len(counts) == len(contexts):
        return values
    sums: Floats = np.add.reduceat(values, counts.cumsum() - counts)
    sums /= counts[:, None]
    return sums


def _fill(
    spans: list[Span | None], contexts: Contexts, owners: Ints, firsts: Ints, lasts: Ints
) -> None:
    found = contexts.spans(owners, firsts, lasts)
    for target, span in zip(contexts.targets[owners].tolist(), found, strict=True):
        spans[target] = span
