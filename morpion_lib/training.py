"""One training loop for every `GridNet`, with progress and checkpoints."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from .datasets import Batch, Feed
from .errors import MorpionError, finite_number, whole_number
from .files import FilePath
from .machine import hardware
from .networks import GridNet, predict
from .progress import progress_bar
from .weights import fingerprint, read_tensors, write_tensors

__all__ = ["evaluate", "judge", "train"]

_CHECKPOINT_SECONDS = 3
_CURVE_POINTS = 40
_WARM_UP = 0.03


def judge(
    task: str, outputs: torch.Tensor, counts: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Each position's loss, and whether the network's answer is exactly right."""
    if task == "any":
        left = counts > 0
        loss = F.binary_cross_entropy_with_logits(outputs, left.float(), reduction="none")
        return loss, (outputs > 0) == left
    loss = F.smooth_l1_loss(outputs, counts.float(), beta=0.5, reduction="none")
    return loss, outputs.round() == counts


def evaluate(network: GridNet, batches: Iterable[Batch]) -> pd.DataFrame:
    """A row for each position: its stage and legal moves, the output, the loss, and `right`."""
    parts = [(batch.stages, batch.counts, predict(network, batch.images)) for batch in batches]
    stages, counts, outputs = (np.concatenate(column) for column in zip(*parts, strict=True))
    loss, right = judge(network.task, torch.from_numpy(outputs), torch.from_numpy(counts))
    columns = {"stage": stages, "moves": counts, "output": outputs}
    return pd.DataFrame({**columns, "loss": loss.numpy(), "right": right.numpy()})


def train(
    network: GridNet,
    feed: Feed,
    *,
    steps: int,
    learning_rate: float,
    validation: Sequence[Batch],
    checkpoint: FilePath | None = None,
) -> pd.DataFrame:
    """Train in place with Adam, on a GPU if there is one, and return the learning curve.

    The rate warms up, then falls linearly to zero. `checkpoint` is rewritten every few seconds;
    the same call again resumes from it. The curve's `seconds` leave validation out, and include
    the `data_seconds` spent in `feed`.
    """
    recipe = {
        "steps": whole_number("steps", steps, 1),
        "learning_rate": finite_number("learning_rate", learning_rate),
        "initial_weights": fingerprint(network),
    }
    if learning_rate <= 0:
        raise MorpionError(f"learning_rate must be above 0, not {learning_rate}")
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    optimizer = torch.optim.Adam(network.to(device).parameters(), learning_rate, betas=(0.9, 0.99))
    state: dict[str, Any] = {"step": 0, "seconds": 0.0, "data_seconds": 0.0, "curve": []}
    state["since_point"] = [0, 0.0, 0.0]  # positions, summed loss, right answers
    if checkpoint and Path(checkpoint).exists():
        state = _resume(checkpoint, network, optimizer, recipe)
    points = {-(-steps * point // _CURVE_POINTS) for point in range(1, _CURVE_POINTS + 1)}
    saved = time.perf_counter()
    with progress_bar("training", steps, "step", state["step"]) as bar:
        for step in range(state["step"], steps):
            for group in optimizer.param_groups:
                group["lr"] = learning_rate * min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
            _learn(network, optimizer, feed, state, device)
            if state["step"] in points:
                _add_point(state, evaluate(network, validation))
                bar.set_postfix_str(f"{state['curve'][-1]['validation_accuracy']:.2%} right", False)
            if checkpoint and (time.perf_counter() > saved + _CHECKPOINT_SECONDS or step + 1 == steps):
                _save(checkpoint, network, optimizer, recipe, state)
                saved = time.perf_counter()
            bar.update()
    where = hardware() + ("" if device.type == "cpu" else f", on the {device.type} device")
    network.cpu().provenance = {
        **recipe,
        "seconds": round(state["seconds"], 1),
        "hardware": where,
        "torch": torch.__version__,
        "curve": state["curve"],
    }
    return pd.DataFrame(state["curve"])


def _learn(
    network: GridNet,
    optimizer: torch.optim.Optimizer,
    feed: Feed,
    state: dict[str, Any],
    device: torch.device,
) -> None:
    began = time.perf_counter()
    batch = feed(state["step"])
    state["data_seconds"] += time.perf_counter() - began
    outputs = network(torch.from_numpy(batch.images).to(device))
    loss, right = judge(network.task, outputs, torch.from_numpy(batch.counts).to(device))
    if not loss.isfinite().all():
        raise MorpionError(f"training diverged at step {state['step']}: lower the learning rate")
    optimizer.zero_grad()
    loss.mean().backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimizer.step()
    for index, amount in enumerate((len(loss), loss.sum().item(), right.sum().item())):
        state["since_point"][index] += amount
    state["step"] += 1
    state["seconds"] += time.perf_counter() - began


def _add_point(state: dict[str, Any], validated: pd.DataFrame) -> None:
    positions, loss, right = state["since_point"]
    point = {
        **{name: state[name] for name in ("step", "seconds", "data_seconds")},
        "training_loss": loss / positions,
        "training_accuracy": right / positions,
        "validation_loss": float(validated["loss"].mean()),
        "validation_accuracy": float(validated["right"].mean()),
    }
    state["curve"].append({name: round(value, 6) for name, value in point.items()})
    state["since_point"] = [0, 0.0, 0.0]


def _save(
    path: FilePath,
    network: GridNet,
    optimizer: torch.optim.Optimizer,
    recipe: dict[str, Any],
    state: dict[str, Any],
) -> None:
    moments = {
        f"adam/{index}/{name}": value
        for index, values in optimizer.state_dict()["state"].items()
        for name, value in values.items()
    }
    header = {"recipe": recipe, "state": state}
    write_tensors(path, "checkpoint", {**network.state_dict(), **moments}, header)


def _resume(
    path: FilePath, network: GridNet, optimizer: torch.optim.Optimizer, recipe: dict[str, Any]
) -> dict[str, Any]:
    tensors, header = read_tensors(path, "checkpoint")
    for name, value in recipe.items():
        if (stored := header["recipe"][name]) != value:
            raise MorpionError(f"{path}: the checkpoint has {name} {stored}, not {value}")
    adam = optimizer.state_dict()
    for key in [key for key in tensors if key.startswith("adam/")]:
        _, index, name = key.split("/")
        adam["state"].setdefault(int(index), {})[name] = tensors.pop(key)
    network.load_state_dict(tensors)
    optimizer.load_state_dict(adam)
    return header["state"]
