"""One training loop for any network that reads the image, with progress and checkpoints."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn import functional as F

from ..util.arguments import checked
from ..util.checkpoints import is_curve_point, run_to_end
from ..util.digests import digest
from ..util.errors import MorpionError, brief, one_of, positive_number, whole_number
from ..util.files import FilePath
from ..util.machine import hardware
from ..util.progress import progress_bar
from ..util.tensors import Arrays, Header
from .datasets import Batch, Feed
from .networks import GridNet, as_seen_by, one_each, predict
from .soap import Soap
from .weights import as_arrays, as_tensors, fingerprint, training_device

__all__ = ["cell_loss", "evaluate", "judge", "train"]

_BATCH = 64  # Of positions that are given all at once.
_WARM_UP = 0.03  # The share of the steps over which the learning rate rises.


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


@checked
def evaluate(network: nn.Module, batches: Iterable[Any], task: str | None = None) -> pd.DataFrame:
    """A row for each position: its stage and legal moves, the output, the loss, and `right`."""
    parts = []
    for images, counts, _, stages in _as_batches(batches):
        predicted = torch.from_numpy(predict(network, as_seen_by(network, images)))
        parts.append((stages, counts, one_each(predicted, len(images)).numpy()))
    task = _task_of(network, task)
    stages, counts, outputs = (np.concatenate(column) for column in zip(*parts, strict=True))
    loss, right = judge(task, torch.from_numpy(outputs), torch.from_numpy(counts))
    columns = {"stage": stages, "moves": counts, "output": outputs}
    return pd.DataFrame({**columns, "loss": loss.numpy(), "right": right.numpy()})


def _is_pair(given: Any) -> bool:
    """Whether it is (images, labels), and not two batches."""
    return isinstance(given, tuple | list) and len(given) == 2 and hasattr(given[0], "shape")


def _as_batch(given: Any) -> Batch:
    if isinstance(given, Batch):
        return given
    if not _is_pair(given):
        raise MorpionError(f"a batch must be two arrays, (images, labels), not {brief(given)}")
    images, labels = np.asarray(given[0]), np.asarray(given[1], np.float32)
    if images.ndim != 3 or labels.shape != images.shape[:1] or not len(images):
        raise MorpionError(
            "images must have shape (n, height, width), and labels (n,), "
            f"not {images.shape} and {labels.shape}"
        )
    if not np.isfinite(labels).all():
        raise MorpionError(f"label {np.isfinite(labels).argmin()} is not a finite number")
    return Batch(images, labels, np.zeros((len(labels), 0, 0)), np.zeros(len(labels), int))


def _as_batches(given: Iterable[Any]) -> Iterator[Batch]:
    return map(_as_batch, [given] if _is_pair(given) else given)


def _as_feed(given: Any) -> Feed:
    if callable(given):
        return lambda step: _as_batch(given(step))
    whole = _as_batch(given)

    def feed(step: int) -> Batch:
        drawn = np.random.default_rng(step).integers(len(whole.images), size=_BATCH)
        return Batch(*(column[drawn] for column in whole))

    return feed


def _task_of(network: nn.Module, task: str | None) -> str:
    return one_of("task", task or getattr(network, "task", "count"), ("any", "count"))


@checked
def train(
    network: nn.Module,
    feed: Any,
    *,
    steps: int,
    learning_rate: float,
    validation: Sequence[Any],
    by_cell: bool = False,
    checkpoint: FilePath | None = None,
    task: str | None = None,
) -> pd.DataFrame:
    """Train in place with `Soap`, on a GPU if there is one, and return the learning curve.

    `feed` is (images, labels), or a function that gives a step such a pair or a `Batch`.
    `validation` is one pair, or a list of pairs or batches.
    The `task` is "any" or "count": by default a `GridNet`'s own, and "count" for another module.
    `by_cell` trains a counting network on `cell_loss`; the curve shows `judge`'s loss either way.
    The rate warms up, then falls linearly to zero. `checkpoint` is rewritten every few seconds;
    the same call again resumes from it. The curve's `seconds` leave validation out, and include
    the `data_seconds` spent in `feed`.
    """
    task = _task_of(network, task)
    feed = _as_feed(feed)
    validation = [*_as_batches(validation)]
    # This shows a network that does not fit at once, and gives lazy layers their weights.
    evaluate(network, [Batch(*(column[:2] for column in each)) for each in validation[:1]], task)
    recipe = {
        "steps": whole_number("steps", steps, 1),
        "learning_rate": positive_number("learning_rate", learning_rate),
        "by_cell": by_cell,
        "initial_weights": fingerprint(network),
    }
    if by_cell and (task != "count" or not isinstance(network, GridNet)):
        raise MorpionError("by_cell is for networks that count, and needs a GridNet's shares")
    if not isinstance(network, GridNet):
        recipe["task"] = task
    run_to_end(training := _Training(network, task, feed, validation, recipe), checkpoint)
    network.cpu().eval().provenance = {  # type: ignore[assignment]
        **recipe,
        "seconds": round(training.state["seconds"], 1),
        "hardware": hardware(training.device.type),
        "torch": torch.__version__,
        "curve": training.state["curve"],
    }
    return pd.DataFrame(training.state["curve"])


def _batch_digest(batch: Batch) -> str:
    """As the checkpoint's format defines it."""
    columns = [[each.dtype.name, each.shape, sha256(each.tobytes()).hexdigest()] for each in batch]
    return digest({"": digest(columns)})


@dataclass
class _Training:
    network: Any
    task: str
    feed: Feed
    validation: Sequence[Batch]
    recipe: Header
    kind, interval = "checkpoint", 3.0

    def __post_init__(self) -> None:
        self.device = training_device()
        self.last_batch: Batch | None = None
        self.optimiser = Soap(self.network.to(self.device).train())
        self.state: dict[str, Any] = {"step": 0, "seconds": 0.0, "data_seconds": 0.0, "curve": []}
        self.state["since_point"] = [0, 0.0, 0.0]  # positions, summed loss, right answers

    def steps(self) -> Iterator[None]:
        steps, state = self.recipe["steps"], self.state
        with progress_bar("training", steps, "step", state["step"]) as bar:
            for step in range(state["step"], steps):
                schedule = min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
                self._learn(self.recipe["learning_rate"] * schedule)
                if is_curve_point(step + 1, steps):
                    self._add_point()
                    accuracy = state["curve"][-1]["validation_accuracy"]
                    bar.set_postfix_str(f"{accuracy:.2%} right", False)
                bar.update()
                yield

    def _learn(self, rate: float) -> None:
        began = time.perf_counter()
        network = self.network
        state = self.state
        self.last_batch = batch = self.feed(state["step"])
        state["data_seconds"] += time.perf_counter() - began
        batch = batch._replace(images=as_seen_by(network, batch.images))
        images, counts, middles, _ = (torch.from_numpy(each).to(self.device) for each in batch)
        if self.recipe["by_cell"] and not middles.numel():
            raise MorpionError("by_cell needs the batches that `Positions` makes")
        shares = network.shares(images) if self.recipe["by_cell"] else None
        outputs = network(images.float()) if shares is None else shares.sum(dim=(1, 2))
        loss, right = judge(self.task, one_each(outputs, len(images)), counts)
        if not loss.isfinite().all():
            raise MorpionError(
                f"training diverged at step {state['step']}: lower the learning rate"
            )
        network.zero_grad()
        (loss if shares is None else cell_loss(shares, middles)).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        self.optimiser.step(state["step"] + 1, rate)
        for index, amount in enumerate((len(loss), loss.sum().item(), right.sum().item())):
            state["since_point"][index] += amount
        state["step"] += 1
        state["seconds"] += time.perf_counter() - began

    def _add_point(self) -> None:
        state, validated = self.state, evaluate(self.network, self.validation, self.task)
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

    def snapshot(self) -> tuple[Arrays, Header]:
        if self.last_batch:
            self.state["last_batch"] = _batch_digest(self.last_batch)
        return as_arrays(self.network.state_dict() | self.optimiser.state), {}

    def restore(self, arrays: Arrays, _header: Header) -> None:
        def last_batch() -> str:
            return _batch_digest(self.feed(self.state["step"] - 1))

        theirs = self.state.get("last_batch")
        # A feed that does not repeat itself cannot be checked.
        if theirs and theirs != last_batch() == last_batch():
            raise MorpionError(
                "the checkpoint is from another feed: has the variant, start or seed changed?"
            )
        self.optimiser.state = tensors = as_tensors(arrays, self.device)
        self.network.load_state_dict(
            {name: tensors.pop(name) for name in self.network.state_dict()}
        )
