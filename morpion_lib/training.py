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
from .soap import Soap
from .weights import fingerprint, read_tensors, write_tensors

__all__ = ["cell_loss", "evaluate", "judge", "train"]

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


def cell_loss(shares: torch.Tensor, middles: torch.Tensor) -> torch.Tensor:
    """Each position's loss when every window must count the legal lines centred on it."""
    extra = shares.shape[-1] - middles.shape[-1]  # The windows reach beyond the image.
    wanted = F.pad(middles, [extra // 2, extra - extra // 2] * 2)
    return F.smooth_l1_loss(shares, wanted, beta=0.5, reduction="none").sum(dim=(1, 2))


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
    by_cell: bool = False,
    checkpoint: FilePath | None = None,
) -> pd.DataFrame:
    """Train in place with `Soap`, on a GPU if there is one, and return the learning curve.

    `by_cell` trains a counting network on `cell_loss`; the curve shows `judge`'s loss either way.
    The rate warms up, then falls linearly to zero. `checkpoint` is rewritten every few seconds;
    the same call again resumes from it. The curve's `seconds` leave validation out, and include
    the `data_seconds` spent in `feed`.
    """
    recipe = {
        "steps": whole_number("steps", steps, 1),
        "learning_rate": finite_number("learning_rate", learning_rate),
        "by_cell": by_cell,
        "initial_weights": fingerprint(network),
    }
    if learning_rate <= 0:
        raise MorpionError(f"learning_rate must be above 0, not {learning_rate}")
    if by_cell and network.task != "count":
        raise MorpionError("by_cell is for networks that count")
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    optimizer = Soap(network.to(device))
    state: dict[str, Any] = {"step": 0, "seconds": 0.0, "data_seconds": 0.0, "curve": []}
    state["since_point"] = [0, 0.0, 0.0]  # positions, summed loss, right answers
    if checkpoint and Path(checkpoint).exists():
        state = _resume(checkpoint, network, optimizer, recipe)
    points = {-(-steps * point // _CURVE_POINTS) for point in range(1, _CURVE_POINTS + 1)}
    saved = time.perf_counter()
    with progress_bar("training", steps, "step", state["step"]) as bar:
        for step in range(state["step"], steps):
            rate = learning_rate * min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
            _learn(network, optimizer, rate, feed, by_cell, state)
            if state["step"] in points:
                _add_point(state, evaluate(network, validation))
                bar.set_postfix_str(f"{state['curve'][-1]['validation_accuracy']:.2%} right", False)
            if checkpoint and (
                time.perf_counter() > saved + _CHECKPOINT_SECONDS or step + 1 == steps
            ):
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
    optimizer: Soap,
    rate: float,
    feed: Feed,
    by_cell: bool,
    state: dict[str, Any],
) -> None:
    began, device = time.perf_counter(), network.first.weight.device
    batch = feed(state["step"])
    state["data_seconds"] += time.perf_counter() - began
    images, counts, middles, _ = (torch.from_numpy(column).to(device) for column in batch)
    if by_cell:
        shares = network.shares(images)
        loss, right = judge("count", shares.sum(dim=(1, 2)), counts)
        objective = cell_loss(shares, middles)
    else:
        loss, right = judge(network.task, network(images), counts)
        objective = loss
    if not loss.isfinite().all():
        raise MorpionError(f"training diverged at step {state['step']}: lower the learning rate")
    network.zero_grad()
    objective.mean().backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimizer.step(state["step"] + 1, rate)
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
    optimizer: Soap,
    recipe: dict[str, Any],
    state: dict[str, Any],
) -> None:
    header = {"recipe": recipe, "state": state}
    write_tensors(path, "checkpoint", network.state_dict() | optimizer.state, header)


def _resume(
    path: FilePath, network: GridNet, optimizer: Soap, recipe: dict[str, Any]
) -> dict[str, Any]:
    tensors, header = read_tensors(path, "checkpoint")
    for name, value in recipe.items():
        if (stored := header["recipe"][name]) != value:
            raise MorpionError(f"{path}: the checkpoint has {name} {stored}, not {value}")
    network.load_state_dict({name: tensors.pop(name) for name in network.state_dict()})
    optimizer.state = {
        name: value.to(network.first.weight.device) for name, value in tensors.items()
    }
    return header["state"]
