import gzip
import json
from random import Random

import pytest

from feelwire.models import load_model
from feelwire.training.fast.word_vectors import EMOTICON_SETS, OTHER_SETS

GOOD, BAD = ["great", "lovely", "superb", "brilliant"], ["awful", "dreadful", "useless", "broken"]
FILLER = [
    "today",
    "monday",
    "ticket",
    "train",
    "phone",
    "shop",
    "order",
    "queue",
    "parcel",
    "morning",
]


@pytest.fixture(scope="session")
def model():
    return load_model("fast")


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A folder laid out like the public sets, of generated posts that are easy to learn."""
    folder, random = tmp_path_factory.mktemp("data"), Random(0)

    def write(name, make, count):
        path = folder / f"{name}.jsonl.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = (json.dumps({"id": str(index), **make()}) for index in range(count))
        path.write_bytes(gzip.compress("\n".join(rows).encode()))

    def filler(count):
        return " ".join(random.choices(FILLER, k=count))

    def post(labels=("negative", "neutral", "positive")):
        label = random.choice(labels)
        word = random.choice({"negative": BAD, "neutral": FILLER, "positive": GOOD}[label])
        text = f"Pexo is {word} {filler(4)}"
        return {"text": text, "target": "Pexo", "spans": [[0, 4]], "label": label}

    def feeling():
        opening, reason = f"Pexo {filler(2)}. I am furious ", f"about the {filler(3)}"
        if random.random() < 0.3:
            return {
                **post(["negative"]),
                "text": opening + "now.",
                "emotion": "anger",
                "causes": [],
            }
        causes = [[len(opening), len(opening + reason)]]
        text = f"{opening}{reason}, and {filler(3)}"
        return {**post(["negative"]), "text": text, "emotion": "anger", "causes": causes}

    for name in EMOTICON_SETS:
        write(name, lambda: post(["negative", "positive"]), 1500)
    for name in (*OTHER_SETS, "polarity/brands_sxsw/train", "polarity/dong2014/train"):
        write(name, post, 120)
    write("polarity/dong2014/test", post, 120)
    for name in ("ghazi/train", "ghazi/test", "emocause/train", "brand_posts/dev"):
        write(f"causes/{name}", feeling, 90)
    (folder / "lexicons").mkdir()
    (folder / "lexicons/hu_liu_positive.txt").write_text("\n".join([";", *GOOD]))
    (folder / "lexicons/hu_liu_negative.txt").write_text("\n".join(BAD))
    (folder / "lexicons/mpqa.tff").write_text("len=1 word1=great pos1=adj priorpolarity=positive")
    return folder
