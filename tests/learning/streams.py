"""Generated samples, and putting them on a bus."""

import random

import msgspec

from feelwire.records import FileDrained, Sample
from feelwire_workers.bus.base import Outgoing
from feelwire_workers.bus.topics import Topic

NEW_WORDS = {"positive": "zorbly", "negative": "grelmish"}
KNOWN_WORDS = {
    "positive": ["great", "lovely", "amazing", "awesome", "brilliant", "wonderful", "fantastic"],
    "negative": ["awful", "terrible", "horrible", "useless", "disgusting", "rude", "annoying"],
}
FACES = {"positive": ":)", "negative": ":("}
DRAINED = FileDrained(source="test")

_OPENERS = ["", "honestly", "wow", "ok so", "i think", "well", "today", "man", "somehow"]
_THINGS = "phone bus coffee movie class game pizza hotel album weather office train show app"
_LINKS = ["is", "was", "is so", "was really", "looks", "has been", "is just", "seems"]
_ENDINGS = ["", "today", "again", "this week", "right now", "tonight", "as usual", "this morning"]


def chatter(count, seed=0, new_words=NEW_WORDS, new_share=0.2):
    rng = random.Random(seed)
    samples = []
    for _ in range(count):
        label = rng.choice(list(FACES))
        word = new_words[label] if rng.random() < new_share else rng.choice(KNOWN_WORDS[label])
        subject = f"{rng.choice(['the', 'my', 'this', 'that'])} {rng.choice(_THINGS.split())}"
        parts = [rng.choice(_OPENERS), subject, rng.choice(_LINKS), word, rng.choice(_ENDINGS)]
        samples.append(Sample(text=" ".join([*filter(None, parts), FACES[label]]), label=label))
    return samples


def flipped(samples):
    other = {"positive": "negative", "negative": "positive"}
    return [Sample(text=sample.text[:-3], label=other[sample.label]) for sample in samples]


def send(bus, *events):
    values = [e if isinstance(e, bytes | None) else msgspec.json.encode(e) for e in events]
    writer = bus.writer()
    writer.send([Outgoing(Topic.SAMPLES, None, value) for value in values])
    writer.close()
