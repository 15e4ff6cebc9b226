"""A network, its optimiser and the rounds done, in one file that is replaced atomically."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def save(path: Path, network: torch.nn.Module, optimiser: torch.optim.AdamW, rounds: int) -> None:
    tensors = {"rounds": torch.tensor(rounds)} | network.state_dict()
    for name, parameter in network.named_parameters():
        for moment, value in optimiser.state.get(parameter, {}).items():
            tensors[f"{moment}/{name}"] = value
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, partial)
    partial.replace(path)


def restore(path: Path, network: torch.nn.Module, optimiser: torch.optim.AdamW) -> int:
    """Loads what `save` wrote, if anything, and returns the number of rounds done."""
    if not path.exists():
        return 0
    tensors = load_file(path)
    network.load_state_dict({name: tensors[name] for name in network.state_dict()})
    for name, parameter in network.named_parameters():
        if f"step/{name}" in tensors:
            optimiser.state[parameter] = {
                moment: tensors[f"{moment}/{name}"].to(parameter.device, copy=True)
                for moment in _MOMENTS
            }
    return int(tensors["rounds"])
