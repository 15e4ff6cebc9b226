"""The accurate model beside a RoBERTa-base pair classifier, on one thread.

Needs the `train` extra. The peer's classifier layer is untrained, which does not change its cost.
"""

import logging
import random
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import feelwire
from benchmarks.timing import Figure, in_turns
from feelwire.analyzer import BATCH_SIZE
from feelwire.records import Match
from feelwire.text import tokenize
from feelwire.training.datasets import Example, read_examples

PEER = "FacebookAI/roberta-base"
PEER_BATCH = 16
PEER_POSTS = 128  # of each batch
TURNS = 4
SETS = ("polarity/airline/test", "polarity/semeval2017_topic/test")

Job = Callable[[Sequence[Example]], object]


def ours(examples: Sequence[Example], targets: int) -> Job:
    """Whole opinions. Further targets are words of the post."""
    analyzer, matches = feelwire.Analyzer("accurate"), {}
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
            ((example.text, example.target) for example in examples[:PEER_POSTS]),
            key=lambda pair: len(tokenizer(*pair)["input_ids"]),
        )
        return [
            dict(tokenizer(pairs[first : first + PEER_BATCH], padding=True, return_tensors=kind))
            for first in range(0, len(pairs), PEER_BATCH)
        ]

    return {
        "in transformers": lambda rows: [model(**b) for b in batches(rows, "pt")],
        "as int8 ONNX": lambda rows: [session.run(None, batch) for batch in batches(rows, "np")],
    }


def figures(data: Path) -> Iterator[Figure]:
    logging.disable(logging.WARNING)  # the peer's tools warn of its untrained layer, and more
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    examples = [example for name in SETS for example in read_examples(data, name)]
    examples = random.Random(0).sample(examples, BATCH_SIZE * TURNS)
    jobs = {"one": ours(examples, 1), "five": ours(examples, 5)}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        jobs |= peers(Path(folder))
    rates = in_turns(jobs, [examples[turn::TURNS] for turn in range(TURNS)])
    yield Figure("Accurate model, whole opinions: posts per CPU second", rates["one"])
    for peer, target in (("in transformers", 75), ("as int8 ONNX", 10)):
        rate = rates[peer] * PEER_POSTS / BATCH_SIZE
        yield Figure(f"RoBERTa-base {peer}: posts per CPU second", rate, "{:.1f}")
        name = f"Accurate model against RoBERTa-base {peer}"
        yield Figure(name, rates["one"] / rate, "{:.1f}×", at_least=target)
    cost = rates["one"] / rates["five"]
    yield Figure("Five targets in a post: cost against one", cost, "{:.2f}×", at_most=1.15)
