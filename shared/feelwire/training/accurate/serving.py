"""From the trained student to the files of a model folder."""

from collections.abc import Sequence
from copy import deepcopy

import torch

from feelwire.models.accurate.heads import CAUSE, Heads
from feelwire.models.accurate.model import HEADS_FILE, NETWORK_FILE, VOCABULARY_FILE
from feelwire.records import EMOTIONS
from feelwire.training.accurate import recipe
from feelwire.training.accurate.batches import Batch
from feelwire.training.accurate.export import export_network
from feelwire.training.accurate.network import Network, by_head


def model_files(
    student: Network, vocabulary: Sequence[str], sample: Sequence[Batch]
) -> dict[str, bytes]:
    student = deepcopy(student).cpu()
    student.inside.bias.data[CAUSE] += recipe.CAUSE_WORD_SHIFT
    return {
        NETWORK_FILE: export_network(student, sample),
        VOCABULARY_FILE: "\n".join(vocabulary).encode(),
        HEADS_FILE: _served_heads(student).to_bytes(),
    }


def _served_heads(student: Network) -> Heads:
    columns = torch.cat([student.heads.weight.T, student.heads.bias[None]]).detach()
    heads = {name: part.T for name, part in by_head(columns).items()}
    polarity = heads["polarity"].lerp(heads["stance"], recipe.STANCE_SHARE).numpy()
    emotion = heads["emotion"].numpy()
    presence = torch.stack([heads[name][1] - heads[name][0] for name in ("cue", "cause")]).numpy()
    polarity[:, -1] += recipe.POLARITY_SHIFT
    emotion[EMOTIONS.index("none"), -1] += recipe.NO_EMOTION_SHIFT
    presence[:, -1] += recipe.PRESENCE_SHIFT
    return Heads(polarity / recipe.TEMPERATURE, emotion, presence)
