"""A network's answers for the lessons of a corpus."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from feelwire.training.accurate.batches import Naming, Reader
from feelwire.training.accurate.fitting import DEVICE, WORKERS
from feelwire.training.accurate.lessons import Role
from feelwire.training.accurate.network import Network, by_head
from feelwire.training.progress import Progress
from feelwire.vectors import Ints

PIECES_A_BATCH = 32_768 if DEVICE.type == "cuda" else 2048


class Answers(NamedTuple):
    """In the shapes that the corpus has, and zero for the lessons that were not asked about."""

    answers: NDArray[np.float16]
    inside: NDArray[np.float16]


@torch.inference_mode()  # type: ignore[untyped-decorator]
def answer(
    network: Network, reader: Reader, rows: Ints, naming: Naming, progress: Progress
) -> Answers:
    corpus = reader.corpus
    answers = torch.zeros(corpus.answers.shape, device=DEVICE)
    # A word's chance is the mean of its pieces'. The last row takes the padding.
    sums = torch.zeros((len(corpus.words) + 1, 3), device=DEVICE)
    plan = reader.grouped(rows, PIECES_A_BATCH)
    network.to(DEVICE).eval()
    batches = reader.batches(plan, naming, workers=WORKERS)
    for _, batch in zip(progress("answering", plan), batches, strict=True):
        batch = batch.to(DEVICE)
        with torch.autocast(DEVICE.type, torch.bfloat16):
            logits, inside = network(batch.pieces, batch.places)
        answers[batch.rows] = torch.cat([part.softmax(1) for part in by_head(logits).values()], 1)
        counted = torch.cat([inside.sigmoid(), torch.ones_like(inside[:, :1])], 1)
        sums.index_add_(0, batch.origins.flatten() % len(sums), counted.mT.flatten(0, 1))
    means = (sums[:-1, :2] / sums[:-1, 2:].clamp(min=1)).half().cpu().numpy()
    # The later words of a name that was replaced take the chances of its first.
    read = (sums[:-1, 2] > 0).cpu().numpy() | (corpus.roles == Role.OTHER)
    means = means[np.maximum.accumulate(np.where(read, np.arange(len(read)), 0))]
    asked = np.repeat(np.isin(np.arange(len(corpus.lengths)), rows), corpus.lengths)
    return Answers(answers.half().cpu().numpy(), means * asked[:, None])
