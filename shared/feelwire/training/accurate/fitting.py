"""One stage of training, which resumes from its checkpoint."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from feelwire.training.accurate import checkpoints
from feelwire.training.accurate.augment import Augmenter, without_repeats
from feelwire.training.accurate.batches import Batch, Spelled, by_length, collate, spell
from feelwire.training.accurate.lessons import Lesson
from feelwire.training.accurate.network import Network, Outputs
from feelwire.training.accurate.pretrained import Spelling
from feelwire.training.accurate.sources import SOURCES
from feelwire.training.progress import Progress

log = logging.getLogger(__name__)

ROUND = 4000  # lessons between checkpoints
WARM_UP = 0.05
NEW_LAYERS_RATE = 6e-4
TEMPERATURE = 2.0  # softens the teacher's answers, so that its second choices teach too
TWIN_WEIGHT = 4.0


@dataclass(frozen=True)
class Stage:
    name: str
    draws: Mapping[str, int]  # how many lessons of each source, repeating a source that is short
    rate: float
    pieces_a_batch: int
    renamed: float  # the share of lessons whose targets get other names
    twinned: float = 0.0  # the share shown under two names, which must get the same answer


def fit(
    network: Network,
    speller: Spelling,
    sources: Mapping[str, Sequence[Lesson]],
    stage: Stage,
    folder: Path,
    progress: Progress,
) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device).train()
    optimiser = _optimiser(network, stage.rate)
    rates = [group["lr"] for group in optimiser.param_groups]
    path = folder / f"{stage.name}.safetensors"
    plan = _plan(sources, stage)
    rounds = -(-len(plan) // ROUND)
    for number in progress(
        stage.name, range(checkpoints.restore(path, network, optimiser), rounds)
    ):
        random = Random(f"{stage.name} {number}")
        torch.manual_seed(number)
        augmenter = Augmenter([*sources["labelled"], *sources["written"]], random)
        lessons = plan[number * ROUND : (number + 1) * ROUND]
        groups = (_shown(*pair, stage, augmenter, speller, random) for pair in lessons)
        batches = list(by_length(groups, stage.pieces_a_batch))
        random.shuffle(batches)
        total = torch.zeros(4)
        for step, items in enumerate(batches):
            done = (number + (step + 0.5) / len(batches)) / rounds
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / WARM_UP, 1, (1 - done) / 0.7)
            total += _step(network, optimiser, items, device)
        checkpoints.save(path, network, optimiser, number + 1)
        losses = " ".join(f"{loss:.3f}" for loss in total / len(lessons))
        log.info("%s: round %d of %d, losses %s", stage.name, number + 1, rounds, losses)
    network.cpu().eval()


def _optimiser(network: Network, rate: float) -> torch.optim.AdamW:
    trained = {name: p for name, p in network.named_parameters() if p.requires_grad}
    bias, pieces = trained.pop("source_bias"), trained.pop("encoder.pieces.weight", None)
    groups = [
        {"params": [p for name, p in trained.items() if name.startswith("encoder")], "lr": rate},
        {"params": [p for name, p in trained.items() if not name.startswith("encoder")]},
        {"params": [bias], "lr": 5e-3},
        {"params": [] if pieces is None else [pieces], "lr": 2 * rate},
    ]
    return torch.optim.AdamW(groups, NEW_LAYERS_RATE, betas=(0.9, 0.99), eps=1e-6, fused=True)


def _plan(sources: Mapping[str, Sequence[Lesson]], stage: Stage) -> list[tuple[Lesson, str]]:
    """Each source is spread evenly over the stage, and none repeats before it has been seen."""
    random = Random(stage.name)
    timed = []
    for source, draws in stage.draws.items():
        lessons: list[Lesson] = []
        while len(lessons) < draws:
            lessons += random.sample(sources[source], len(sources[source]))
        timed += [(index / draws, lessons[index], source) for index in range(draws)]
    return [(lesson, source) for _, lesson, source in sorted(timed, key=lambda item: item[0])]


def _shown(
    lesson: Lesson,
    source: str,
    stage: Stage,
    augmenter: Augmenter,
    speller: Spelling,
    random: Random,
) -> list[Spelled]:
    lesson = without_repeats(lesson)
    if source != "taught":  # the teacher's answer may rest on the emoji
        lesson = augmenter.varied(lesson)
    # Reviews' targets are aspects such as "price", which are not names.
    named = lesson.mentioned.any() and source not in ("mams", "laptops")
    renamed = source == "spliced" or random.random() < stage.renamed
    shown = [augmenter.renamed(lesson) if named and renamed else lesson]
    if named and random.random() < stage.twinned:
        shown.append(augmenter.renamed(lesson))
    return [spell(version, source, speller) for version in shown]


def _step(
    network: Network, optimiser: torch.optim.AdamW, items: Sequence[Spelled], device: torch.device
) -> Tensor:
    batch = collate(items).to(device)
    with torch.autocast(device.type, torch.bfloat16):
        outputs = network(*batch[:4])
    losses = _losses(outputs, batch)
    loss = losses.sum() + TWIN_WEIGHT * _disagreement(outputs.polarity, batch.posts, items)
    # Dividing by a constant gives a post the same weight in a batch of short posts as of long.
    (loss / 48).backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
    optimiser.step()
    optimiser.zero_grad()
    return losses.detach().cpu()


def _losses(outputs: Outputs, batch: Batch) -> Tensor:
    temperature = torch.where(batch.sources == SOURCES.index("taught"), TEMPERATURE, 1.0)[:, None]
    present = (batch.pieces >= 0)[batch.posts, None]
    wrong = functional.binary_cross_entropy_with_logits(
        outputs.inside, batch.inside, reduction="none"
    )
    inside = (wrong * present).sum(-1) / present.sum(-1).sqrt() * batch.presence[:, :, 1]
    return torch.stack(
        [
            _divergence(outputs.polarity, batch.polarity, temperature),
            0.4 * _divergence(outputs.emotion, batch.emotion, temperature),
            0.2 * _divergence(outputs.presence, batch.presence, temperature[:, None]),
            0.3 * inside.sum(),
        ]
    )


def _divergence(logits: Tensor, chances: Tensor, temperature: Tensor) -> Tensor:
    softened = functional.normalize(chances ** (1 / temperature), p=1, dim=-1)
    terms = functional.kl_div((logits / temperature).log_softmax(-1), softened, reduction="none")
    return (terms * temperature**2).sum()


def _disagreement(polarity: Tensor, posts: Tensor, items: Sequence[Spelled]) -> Tensor:
    """How far the answers for one lesson under two names lie apart."""
    chances = polarity.softmax(-1)
    gaps = [(chances[posts == p] - chances[posts == p + 1]).square().sum() for p in _twins(items)]
    return sum(gaps, chances.new_zeros(()))


def _twins(items: Sequence[Spelled]) -> Iterator[int]:
    # Rewriting a lesson keeps its very array of answers.
    for index in range(len(items) - 1):
        if items[index].lesson.polarity is items[index + 1].lesson.polarity:
            yield index
