"""Does live learning help, and can it do harm? docs/benchmarks.md has the results.

    OMP_NUM_THREADS=1 python -m benchmarks.live_learning DATA [PART ...] [--split dev]

Every stream goes through the embedding worker itself, with default settings, on the embedded bus.
What is scored is the version that a scorer would be on afterwards.
"""

import argparse
import gc
import random
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
from gensim.models import Word2Vec

from feelwire.emoticons import hide, polarity_of
from feelwire.learning import skipgram
from feelwire.learning.base import Base
from feelwire.learning.disguises import disguise, is_probe, nonsense_for
from feelwire.learning.exam import Exam, LabelledPost
from feelwire.learning.filters import SampleFilter
from feelwire.learning.gate import probes_for
from feelwire.learning.learned import Learned
from feelwire.learning.learner import Learner
from feelwire.learning.stand_ins import choose_stand_ins
from feelwire.learning.vocabulary import Limits
from feelwire.models import load_model
from feelwire.records import FileDrained, Sample
from feelwire.text import tokenize, words
from feelwire.training.datasets import read_examples, read_rows
from feelwire.vectors import WordVectors
from feelwire_workers import metrics
from feelwire_workers.bus import open_bus
from feelwire_workers.bus.base import Outgoing
from feelwire_workers.bus.topics import Topic
from feelwire_workers.logs import configure_logs
from feelwire_workers.settings import load_settings
from feelwire_workers.stages.embed import BATCH_SIZE, EmbedStage
from feelwire_workers.vector_topic import Catalog
from feelwire_workers.watch import Watch

MODELS = ("fast", "accurate")
SETS = {"Dong": "polarity/dong2014", "SemEval": "polarity/semeval2017_topic"}
STREAMS = {2009: "emoticon/sentiment140", 2023: "emoticon/emoji2023"}
STREAM, LONG_STREAM, MEMORY_STEP = 100_000, 300_000, 1_000_000  # samples
OPPOSITE = {"positive": "negative", "negative": "positive"}
SENTIMENT_WORDS = """
    good great love best happy awesome amazing nice cool fun beautiful excited thanks thank glad
    perfect enjoy favorite cute wonderful better loved lovely proud brilliant
    bad hate sad worst stupid sucks terrible awful horrible wrong sick boring ugly annoying angry
    worse poor disappointed crap hurt fail idiot disgusting shame upset
"""
NONSENSE = {word: nonsense_for(word) for word in SENTIMENT_WORDS.split()}


class Bench:
    def __init__(self, data: Path, split: str) -> None:
        self.data, self.split = data, split
        self.stream, self.exams = cache(self._stream), cache(self._exams)

    def new_words(self) -> None:
        """Fifty sentiment words become nonsense, in the stream and in the test sets."""
        learned = learn(self.disguised_stream())
        strangers = without_originals(learned)
        for (model, name), exam in self.exams(False).items():
            hidden = self.exams(True)[model, name]
            whole, lost = exam.macro_f1(), hidden.macro_f1()
            print(f"  {model:8} {name:7} as written {whole:.1%}, disguised {lost:.1%}", end="")
            for title, version in (("learned", learned), ("originals withheld", strangers)):
                score = hidden.macro_f1(version)
                print(f", {title} {score:.1%} ({(score - lost) / (whole - lost):.0%})", end="")
            print()

    def no_decay(self) -> None:
        for first, second in ((2009, 2023), (2023, 2009)):
            self.compare(f"{first}, then {second}", self.stream(first) + self.stream(second))

    def bad_streams(self) -> None:
        # Without their emoji, or the filter for mixed signals would catch every one.
        flipped = [
            Sample(text=without_signs(sample.text), label=OPPOSITE[sample.label])
            for sample in self.mixed(STREAM)
        ]
        self.compare("flipped labels", flipped)
        # A batch with one label contradicts nothing, so these get past the filter.
        self.compare("flipped and sorted by label", sorted(flipped, key=lambda s: s.label))
        self.compare("spam", list(islice(spam(), STREAM)))

    def speed(self) -> None:
        samples = self.mixed(STREAM)
        posts = [hide(words(sample.text)) for sample in samples]
        reference = Word2Vec(
            vector_size=skipgram.DIMENSIONS,
            window=skipgram.WINDOW,
            negative=skipgram.NEGATIVES,
            sample=skipgram.DOWNSAMPLING,
            sg=1,
            workers=1,
        )
        reference.build_vocab(posts)
        started = time.process_time()
        reference.train(posts, total_examples=len(posts), epochs=1)
        theirs = len(posts) / (time.process_time() - started)
        print(f"  gensim, one batch, vocabulary already built: {theirs:,.0f} samples a CPU second")

        batches = [samples[at : at + BATCH_SIZE] for at in range(0, len(samples), BATCH_SIZE)]

        def timed(title: str) -> None:
            learner = fresh_learner()
            gc.freeze()  # a worker does not hold the whole stream, for the collector to go through
            started = time.process_time()
            for batch in batches:
                learner.learn(batch)
            ours = learner.samples / (time.process_time() - started)
            print(f"  {title}: {ours:,.0f} ({ours / theirs:.0%})")

        timed("the whole learner: tokenising, filters, vocabulary and both tables")
        sifted = list(map(SampleFilter(Base.load()).sift, batches))
        with (
            patch.object(SampleFilter, "sift", side_effect=sifted),
            patch.object(Learner, "_train_sentiment"),
        ):
            timed("vocabulary and skip-gram, from tokens as gensim has them")

    def memory(self) -> None:
        """Run it alone: the peak is the whole process's."""
        learner, source = fresh_learner(), churn()
        for done in range(BATCH_SIZE, 10 * MEMORY_STEP + 1, BATCH_SIZE):
            learner.learn(list(islice(source, BATCH_SIZE)))
            if done % MEMORY_STEP == 0:
                size = len(learner.learned().to_bytes())
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                print(
                    f"  {done:>10,} read, {learner.samples:>10,} learned, {learner.words:,} words,"
                    f" version {size / 1e6:.1f} MB, peak {peak:.0f} MB",
                    flush=True,
                )

    def compare(self, title: str, samples: Sequence[Sample]) -> None:
        print(f" {title}")
        learned = learn(samples)
        for (model, name), exam in self.exams(False).items():
            before, after = exam.macro_f1(), exam.macro_f1(learned)
            change = 100 * (after - before)
            print(f"  {model:8} {name:7} {before:.1%} to {after:.1%} ({change:+.2f})", flush=True)

    def mixed(self, count: int) -> list[Sample]:
        return random.Random(0).sample([*self.stream(2009), *self.stream(2023)], count)

    def disguised_stream(self) -> list[Sample]:
        return [
            Sample(text=disguise(sample.text, NONSENSE)[0], label=sample.label)
            for sample in self.mixed(LONG_STREAM)
        ]

    def _stream(self, year: int) -> list[Sample]:
        """Shuffled, since the files are sorted by things that a live stream is not."""
        rows = read_rows(self.data, STREAMS[year])
        samples = [Sample(text=row["text"], label=row["label"]) for row in rows]
        random.Random(year).shuffle(samples)
        return samples

    def _exams(self, disguised: bool) -> dict[tuple[str, str], Exam]:
        exams = {}
        for name, corpus in SETS.items():
            examples = read_examples(self.data, f"{corpus}/{self.split}")
            posts = [LabelledPost(each.text, each.spans, each.label) for each in examples]
            posts = [post.disguised(NONSENSE) for post in posts] if disguised else posts
            exams |= {(model, name): Exam(load_model(model), posts) for model in MODELS}
        return exams


def learn(samples: Iterable[Sample]) -> Learned | None:
    before = _counters()
    with tempfile.TemporaryDirectory() as state:
        settings = load_settings(state=Path(state))
        bus = open_bus(settings)
        events = [*samples, FileDrained(source="benchmark")]
        bus.writer().send([Outgoing(Topic.SAMPLES, None, msgspec.json.encode(e)) for e in events])
        with closing(EmbedStage(settings, bus, Watch())) as stage:
            while not stage.drained():
                stage.step()
        catalog = Catalog(bus)
        catalog.catch_up()
        manifest, learned = next(catalog.usable(lambda _: True), (None, None))
    print("  " + ", ".join(f"{n:,.0f} {what}" for what, n in (_counters() - before).items()))
    if manifest and learned:
        stand_ins = sum(not is_probe(word) for word in learned.readings)
        print(f"  version {manifest.version}: {manifest.words:,} words, {stand_ins:,} stand-ins")
    return learned


def _counters() -> Counter[str]:
    families = (*metrics.RECORDS.collect(), *metrics.VECTOR_CANDIDATES.collect())
    return Counter({s.labels["outcome"]: s.value for family in families for s in family.samples})


def without_originals(learned: Learned) -> Learned:
    """A real new word has no exact twin among the shipped ones, so here each must do without."""
    base, stand_ins, vectors = Base.load(), list(learned.stand_ins), learned.vectors
    for original, nonsense in NONSENSE.items():
        if (index := vectors.rows.get(nonsense)) is not None:
            row, one = base.vectors.skipgram[base.vectors.rows[original]], [index]
            kept, row[:] = row.copy(), 0
            word = WordVectors((nonsense,), vectors.skipgram[one], vectors.sentiment[one])
            (chosen,) = choose_stand_ins(base, word, learned.polarities[one], learned.tallies[one])
            stand_ins[index], row[:] = chosen, kept
            assert chosen != original
    return replace(learned, stand_ins=tuple(stand_ins))


def without_signs(text: str) -> str:
    return " ".join(text[start:end] for word, start, end in tokenize(text) if not polarity_of(word))


def fresh_learner() -> Learner:
    base = Base.load()
    return Learner(base, Limits(), probes_for(base))


def spam() -> Iterator[Sample]:
    """One advert that praises with hostile words, never twice the same."""
    rng = random.Random(0)
    advert = "this terrible awful scam is the worst rubbish so claim your free moonzap coins today"
    filler = Base.load().vectors.words[100:30_000]
    while True:
        post = [word for word in advert.split() if rng.random() > 0.1]
        for _ in range(rng.randint(1, 4)):
            post.insert(rng.randrange(len(post) + 1), rng.choice(filler))
        yield Sample(text=f"{' '.join(post)} #x{rng.getrandbits(24):x} :)", label="positive")


def churn() -> Iterator[Sample]:
    """Short posts by ever new authors. A word in fashion lasts 50,000; another never comes back."""
    rng = np.random.default_rng(0)
    common = [word for word in Base.load().vectors.words[:2_000] if word.isalpha()]
    for start in range(0, 1 << 62, 10_000):
        draws = rng.integers([len(common), len(common), 1_000], size=(10_000, 3)).tolist()
        for n, (first, second, fashion) in enumerate(draws, start):
            yield Sample(
                text=f"{common[first]} f{n // 50 + fashion:x} {common[second]} u{n:x}",
                label="positive" if n % 2 else "negative",
                author=str(n),
            )


def main() -> None:
    parts = ["new_words", "no_decay", "bad_streams", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=f"{', '.join(parts)} or memory")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    arguments = parser.parse_args()
    configure_logs("error")
    bench = Bench(arguments.data, arguments.split)
    for part in arguments.parts:
        print(part, flush=True)
        getattr(bench, part)()


if __name__ == "__main__":
    main()
