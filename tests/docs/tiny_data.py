"""A data folder as the model card lays it out, made of the project's model-written posts."""

import gzip
from itertools import cycle, islice
from random import Random

import msgspec

from feelwire.training.fast.word_vectors import EMOTICON_SETS, OTHER_SETS
from feelwire.training.labels import Label, checksum, written_examples
from tests.sources.support import v1

ROWS = 120
SIZES = {"polarity/airline/test": 400, "unlabelled/emoji2023": 3_000}
SETS = (
    *EMOTICON_SETS,
    *OTHER_SETS,
    "polarity/airline/test",
    "polarity/dong2014/train",
    "polarity/dong2014/test",
    "polarity/semeval2017_topic/test",
    "causes/brand_posts/dev",
    "causes/emocause/train",
    "causes/ghazi/train",
    "causes/ghazi/test",
    "causes/gne/test",
)
FIELDS = {
    "polarity": ("target", "spans", "label"),
    "message": ("label",),
    "emoticon": ("label",),
    "emotion": ("emotions",),
    "causes": ("emotion", "cue", "causes"),
    "unlabelled": (),
}
REASONS = ("Late Flight", "Lost Luggage")


def write_data(data, labels):
    """`labels` stands in for the project's own, whose real posts are not in `data`."""
    everything = written_examples()
    examples = iter(Random(0).sample(everything, len(everything)))
    for name in SETS:
        chosen = (e for e in examples if e.label != "neutral" or name not in EMOTICON_SETS)
        rows = [_row(name, *each) for each in enumerate(islice(chosen, SIZES.get(name, ROWS)))]
        _write(data / f"{name}.jsonl.gz", rows)
    tweets = [v1(number, e.text) for number, e in enumerate(islice(examples, ROWS), 1)]
    _write(data / "payloads/x_v1_stream.jsonl.gz", tweets)
    (data / "lexicons").mkdir()
    (data / "lexicons/hu_liu_positive.txt").write_text("great\nlove")
    (data / "lexicons/hu_liu_negative.txt").write_text("awful\nhate")
    (data / "lexicons/mpqa.tff").write_text("len=1 word1=good pos1=adj priorpolarity=positive")

    real = list(zip(cycle("ab"), islice(examples, 4 * ROWS)))
    _write(data / "unlabelled/labelled.jsonl.gz", [{"id": id, "text": e.text} for id, e in real])
    marks = [
        Label(id, checksum(e.text), e.spans, e.label, e.emotion, e.cue, e.cause) for id, e in real
    ]
    _write(labels / "real/unlabelled/labelled.jsonl", marks)
    _write(labels / "written/posts.jsonl", list(islice(examples, ROWS)))


def _row(name, number, example):
    known = msgspec.to_builtins(example)
    known |= {"emotions": [example.emotion], "causes": [example.cause] if example.cause else []}
    known["target"] = "Plum Air"  # some steps need a target that has many posts
    fields = FIELDS[name.partition("/")[0]]
    if "brand_posts" in name:
        fields += FIELDS["polarity"]
    row = {"id": str(number), "text": example.text} | {field: known[field] for field in fields}
    if "airline" in name:
        row["reason"] = REASONS[number % 2] if example.label == "negative" else None
    return row


def _write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = msgspec.json.Encoder().encode_lines(rows)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
