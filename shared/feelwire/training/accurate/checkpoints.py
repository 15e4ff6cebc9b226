"""A network, its optimiser and the steps taken, in one file that is replaced atomically."""

from pathlib import Path

import safetensors.torch
import torch

from feelwire.saving import write_atomically

_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def save(path: Path, network: torch.nn.Module, optimiser: torch.optim.AdamW, steps: int) -> None:
    tensors = {"steps": torch.tensor(steps)} | network.state_dict()
    for name, parameter in network.named_parameters():
        for moment, value in optimiser.state.get(parameter, {}).items():
            tensors[f"{moment}/{name}"] = value
    contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(contiguous))


def restore(path: Path, network: torch.nn.Module, optimiser: torch.optim.AdamW) -> int:
    """Loads what `save` wrote, if anything, and returns the number of steps taken."""
    if not path.exists():
        return 0
    tensors = safetensors.torch.load_file(path)
    network.load_state_dict({name: tensors[name] for name in network.state_dict()})
    for name, parameter in network.named_parameters():
        if f"step/{name}" in tensors:
            optimiser.state[parameter] = {
                moment: tensors[f"{moment}/{name}"].to(parameter.device, copy=True)
                for moment in _MOMENTS
            }
    return int(tensors["steps"])
