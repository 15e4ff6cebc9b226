"""Posts per CPU second: the accurate model beside a RoBERTa-base pair classifier, on one thread.

    python -m benchmarks.accurate_speed DATA_FOLDER

Needs the `train` extra. The peer's classifier layer is untrained, which does not change its cost.
"""

import argparse
import gc
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import feelwire
from feelwire.records import Match
from feelwire.text import tokenize
from feelwire.training.datasets import Example, read_examples

PEER = "FacebookAI/roberta-base"
PEER_BATCH = 16
SETS = ("polarity/airline/test", "polarity/semeval2017_topic/test")

Job = Callable[[Sequence[Example]], object]


def ours(analyzer: feelwire.Analyzer, examples: Sequence[Example], targets: int) -> Job:
    """Whole opinions. Further targets are words of the post."""
    matches = {}
    for example in examples:
        others = [((start, end),) for _, start, end in tokenize(example.text)[1::2]]
        spans = [example.spans, *others * targets][:targets]
        matches[example] = [Match(str(n), str(n), found) for n, found in enumerate(spans)]
    return lambda batch: analyzer.judge([(example.text, matches[example]) for example in batch])


def peers(folder: Path) -> dict[str, Job]:
    # Imported after feelwire's own model has loaded, which turns off onnxruntime's telemetry.
    import onnxruntime
    from onnxruntime.quantization import QuantType, quantize_dynamic

    tokenizer = AutoTokenizer.from_pretrained(PEER)
    model = AutoModelForSequenceClassification.from_pretrained(PEER, num_labels=3).eval()
    names = ["input_ids", "attention_mask"]
    sample = tokenizer(["a post", "a longer post than that"], padding=True, return_tensors="pt")
    torch.onnx.export(
        model,
        tuple(sample[name] for name in names),
        folder / "float.onnx",
        input_names=names,
        dynamic_axes={name: {0: "batch", 1: "length"} for name in names},
        dynamo=False,
    )
    quantize_dynamic(folder / "float.onnx", folder / "int8.onnx", weight_type=QuantType.QInt8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

    def batches(examples: Sequence[Example], kind: str) -> list[dict[str, object]]:
        """Sorted by length, so that the peer pays for little padding."""
        pairs = sorted(
            ((example.text, example.target) for example in examples),
            key=lambda pair: len(tokenizer(*pair)["input_ids"]),
        )
        return [
            dict(tokenizer(pairs[first : first + PEER_BATCH], padding=True, return_tensors=kind))
            for first in range(0, len(pairs), PEER_BATCH)
        ]

    return {
        "RoBERTa-base in transformers": lambda rows: [model(**b) for b in batches(rows, "pt")],
        "RoBERTa-base as int8 ONNX": lambda rows: [
            session.run(None, batch) for batch in batches(rows, "np")
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)

    examples = [example for name in SETS for example in read_examples(arguments.data, name)]
    examples = random.Random(0).sample(examples, 512 * arguments.rounds)
    jobs = {
        "feelwire": (ours(feelwire.Analyzer("accurate"), examples, 1), 512),
        "feelwire, five targets a post": (ours(feelwire.Analyzer("accurate"), examples, 5), 512),
    }
    with tempfile.TemporaryDirectory() as folder:
        jobs |= {name: (job, 128) for name, job in peers(Path(folder)).items()}

    gc.freeze()  # or every job would pay for sweeping torch's objects
    # Taking turns lets a busy machine slow every job alike.
    seconds = dict.fromkeys(jobs, 0.0)
    for turn in range(arguments.rounds):
        for name, (job, count) in jobs.items():
            start = time.process_time()
            job(examples[512 * turn :][:count])
            seconds[name] += (time.process_time() - start) / count / arguments.rounds
    for name, each in seconds.items():
        print(f"{name:32}{1 / each:8.1f} posts/s{each / seconds['feelwire']:8.2f}× the cost")


if __name__ == "__main__":
    main()
