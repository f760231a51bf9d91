"""One training loop for any network that reads the image, with progress and checkpoints."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from .datasets import POLICY_SHAPE, Batch, Feed
from .networks import GridNet, as_seen_by, call, predict
from .soap import Soap
from .weights import as_arrays, as_tensors, fingerprint, one_thread_if, training_device

_BATCH = 64  # Of positions that are given all at once.
_FEW_WEIGHTS = 20_000  # With fewer, waking a second thread can take longer than its work.
_WARM_UP = 0.03  # The share of the steps over which the learning rate rises.
_VALUE_WEIGHT = 0.02  # Of a value's loss, which is in moves, beside its policy's.
Loss = Callable[[Any, torch.Tensor], torch.Tensor]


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


def policy_loss(outputs: Any, labels: torch.Tensor) -> torch.Tensor:
    """Each position's cross-entropy, over its legal moves, from the softmax of their labels.

    If the outputs are a policy and a value, the value learns one more than the best label.
    """
    logits, labels = legal_logits(outputs, labels), labels.flatten(1)
    loss = F.cross_entropy(logits, labels.softmax(1), reduction="none")
    if not isinstance(outputs, tuple):
        return loss
    values, wanted = _one_each(outputs[1], len(labels)).float(), 1 + labels.amax(1)
    return loss + _VALUE_WEIGHT * F.huber_loss(values, wanted, reduction="none", delta=4)


def legal_logits(outputs: Any, labels: torch.Tensor) -> torch.Tensor:
    """A policy's logits, in a row for each position, with no chance left to an illegal line."""
    logits = outputs[0] if isinstance(outputs, tuple) and len(outputs) == 2 else outputs
    if (shape := _shape(logits)) != _shape(labels):
        raise MorpionError(f"the network must give a policy of shape {_shape(labels)}, not {shape}")
    return logits.float().masked_fill(labels.isinf(), -1e9).flatten(1)


def _shape(outputs: Any) -> Any:
    return [*map(_shape, outputs)] if isinstance(outputs, tuple) else tuple(outputs.shape)


def _one_each(outputs: Any, images: int) -> torch.Tensor:
    if isinstance(outputs, tuple) or outputs.numel() != images:
        raise MorpionError(
            f"the network must give one number for each of {images} images, "
            f"not shape {_shape(outputs)}"
        )
    return outputs.reshape(images)


def _marks(task: str, outputs: Any, labels: torch.Tensor) -> dict[str, torch.Tensor]:
    """The columns of `evaluate`, for one batch."""
    if labels.ndim == 1:
        loss, right = judge(task, outputs := _one_each(outputs, len(labels)), labels)
        return {"moves": labels, "output": outputs, "loss": loss, "right": right}
    choices, rows = legal_logits(outputs, labels).argmax(1, keepdim=True), labels.flatten(1)
    best, chosen, loss = rows.amax(1), rows.gather(1, choices)[:, 0], policy_loss(outputs, labels)
    return {"moves": best, "output": chosen, "loss": loss, "right": chosen == best}


@checked
def evaluate(network: nn.Module, batches: Iterable[Any], task: str | None = None) -> pd.DataFrame:
    """A row for each position: its `stage`, its label as `moves`, the `output`, `loss` and `right`.

    For a policy, `moves` is the best label, and `output` is the label of its first choice.
    """
    task, parts = _task_of(network, task), []
    for images, labels, _, stages in _as_batches(batches):
        found = predict(network, as_seen_by(network, images))
        outputs = (*map(torch.tensor, found),) if isinstance(found, tuple) else torch.tensor(found)
        marks = _marks(task, outputs, torch.tensor(labels))
        parts.append(pd.DataFrame({"stage": stages} | {n: marks[n].numpy() for n in marks}))
    if not parts:
        raise MorpionError("there are no positions to evaluate")
    return pd.concat(parts, ignore_index=True)


def _is_pair(given: Any) -> bool:
    """Whether it is (images, labels), and not two batches."""
    return isinstance(given, tuple | list) and len(given) == 2 and hasattr(given[0], "shape")


def _as_batch(given: Any) -> Batch:
    if isinstance(given, Batch):
        return given
    if not _is_pair(given):
        raise MorpionError(f"a batch must be two arrays, (images, labels), not {brief(given)}")
    images, labels = np.asarray(given[0], order="C"), np.asarray(given[1], np.float32, "C")
    shapes = images.shape[:1], (*images.shape[:1], *POLICY_SHAPE)
    if images.ndim != 3 or labels.shape not in shapes or not len(images):
        raise MorpionError(
            "images must have shape (n, height, width), and labels (n,) or a policy's "
            f"(n, 4, 32, 32), not {images.shape} and {labels.shape}"
        )
    if not (finite := np.isfinite(labels.reshape(len(labels), -1).max(1))).all():
        raise MorpionError(f"label {finite.argmin()} is not a finite number")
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
    own = "any" if getattr(network, "task", None) == "any" else "count"
    return one_of("task", task or own, ("any", "count"))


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
    loss: Loss | None = None,
) -> pd.DataFrame:
    """Train in place with `Soap`, on a GPU if there is one, and return the learning curve.

    `feed` is (images, labels), or a function that gives a step such a pair or a `Batch`.
    `validation` is one pair, or a list of pairs or batches.
    Labels from `targets_from_games` or `targets_from_teacher` train a policy on `policy_loss`.
    Otherwise the `task` is "any" or "count": by default a `GridNet`'s own, or else "count".
    `by_cell` trains a counting network on `cell_loss`, and `loss(outputs, labels)` trains any
    network on a loss of your own. The curve shows the usual loss all the same.
    The rate warms up, then falls linearly to zero. `checkpoint` is rewritten every few seconds;
    the same call again resumes from it. The curve's `seconds` leave validation out, and include
    the `data_seconds` spent in `feed`. A network of under 20,000 weights trains on one thread.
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
        recipe["task"] = task if validation[0].counts.ndim == 1 else "play"
    if loss:
        recipe["loss"] = getattr(loss, "__name__", type(loss).__name__)
    is_small = sum(each.numel() for each in network.parameters()) < _FEW_WEIGHTS
    with torch.random.fork_rng(devices=[]), one_thread_if(is_small):
        run_to_end(training := _Training(network, task, feed, validation, recipe, loss), checkpoint)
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
    loss: Loss | None
    kind, interval = "checkpoint", 3.0

    def __post_init__(self) -> None:
        self.device = training_device()
        self.seed = torch.initial_seed() % 2**32 + int(self.recipe["initial_weights"], 16)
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
        # So that dropout is the same after resuming. Seeding every kind of device is slow.
        generator = torch.default_generator if self.device.type == "cpu" else torch
        generator.manual_seed(self.seed + state["step"])
        batch = self.feed(state["step"])
        state["data_seconds"] += time.perf_counter() - began
        if not state["step"]:
            state["first_batch"] = _batch_digest(batch)
        batch = batch._replace(images=as_seen_by(network, batch.images))
        images, labels, middles, _ = (torch.tensor(each, device=self.device) for each in batch)
        if self.recipe["by_cell"] and not middles.numel():
            raise MorpionError("by_cell needs the batches that `Positions` makes")
        torch.clear_autocast_cache()  # Its copies of the weights are a step old.
        shares = network.shares(images) if self.recipe["by_cell"] else None
        outputs = call(network, images) if shares is None else shares.sum(dim=(1, 2))
        *_, usual, right = _marks(self.task, outputs, labels).values()
        if shares is not None:
            loss = cell_loss(shares, middles)
        else:
            loss = self.loss(outputs, labels) if self.loss else usual
        if not loss.isfinite().all():
            raise MorpionError(
                f"training diverged at step {state['step']}: lower the learning rate"
            )
        network.zero_grad()
        with torch.autocast(self.device.type, enabled=False):
            loss.mean().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            self.optimiser.step(state["step"] + 1, rate)
        for index, amount in enumerate((len(usual), usual.sum().item(), right.sum().item())):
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
        return as_arrays(self.network.state_dict() | self.optimiser.state), {}

    def restore(self, arrays: Arrays, _header: Header) -> None:
        def ours() -> str:
            return _batch_digest(self.feed(step))

        # A feed may ask the network, which still has its first weights. Older files note the last.
        step, theirs = 0, self.state.get("first_batch")
        if "last_batch" in self.state:
            step, theirs = self.state["step"] - 1, self.state.pop("last_batch")
        if theirs and theirs != ours() == ours():  # One that varies cannot be checked.
            raise MorpionError(
                "the checkpoint is from another feed: has the variant, start or seed changed?"
            )
        self.optimiser.state = tensors = as_tensors(arrays, self.device)
        self.network.load_state_dict(
            {name: tensors.pop(name) for name in self.network.state_dict()}
        )
