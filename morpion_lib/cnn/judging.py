"""Scoring legal moves with any model of the image. Internal; see docs/experiments.md."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..core.engine import Opening, after
from ..util.errors import MorpionError, brief
from ..util.tensors import read_arrays
from .datasets import POLICY_SHAPE
from .drawing import SIDE, draw_positions

IMAGE = "image"  # The name of notebook 11's network.


def is_network(model: Any) -> bool:
    """Whether it is a torch module, without importing torch."""
    return hasattr(model, "state_dict")


def means_a_network(model: Any) -> bool:
    """Whether a `model` argument is a module, the file of one, or the name of ours."""
    if is_network(model) or _is_ours(model):
        return True
    is_file = isinstance(model, str | Path) and os.path.isfile(model)
    return is_file and read_arrays(model, None)[1]["kind"] == "network"


def _is_ours(model: Any) -> bool:
    return isinstance(model, str) and model.strip().lower() == IMAGE


def network_for(variant: str, model: Any) -> Any:
    """The module that a `model` argument means."""
    from .weights import find_network, load_for  # Late: it imports torch.

    if is_network(model):
        return model
    if not isinstance(model, str | Path):
        raise MorpionError(f"model must be a torch module or its file, not {brief(model)}")
    return find_network("image_player", variant) if _is_ours(model) else load_for(variant, model)


class Judge:
    """A module gives a value, a policy, or both. A plain function gives a value."""

    def __init__(self, model: Callable[[Any], Any]) -> None:
        self.model = self._evaluate = model
        if is_network(model):
            from .networks import predict  # Late, so that other models need no torch.

            self._evaluate = partial(predict, model)  # type: ignore[arg-type]

    @cached_property
    def heads(self) -> tuple[str, ...]:
        if not is_network(self.model):
            return ("value",)
        one_dot = np.zeros((2, SIDE, SIDE), bool)
        one_dot[:, SIDE // 6 * 3, SIDE // 6 * 3] = True
        outputs = self._evaluate(one_dot)  # Two, or a convolution takes them for a channel.
        if isinstance(outputs, tuple):
            return "policy", "value"
        return ("policy",) if outputs.ndim == 4 and outputs[0].size > 1 else ("value",)

    def scores(self, positions: Sequence[Opening]) -> list[np.ndarray]:
        """For each position, the worth of each legal move. There must be one at least.

        A value alone judges the image after the move. With a policy, the best move is worth the
        position's value, or 0 if there is none, and any other less by its shortfall in logits.
        """
        if "policy" not in self.heads:
            children = [after(each, move) for each in positions for move in each.moves[:, None]]
            values = _values(self._evaluate(draw_positions(children)[0]), len(children))
            return np.split(values, np.cumsum([len(each.moves) for each in positions])[:-1])
        images, actions = draw_positions(positions)
        logits, values = self._evaluate(images), np.zeros(len(images))
        if "value" in self.heads:
            if len(logits) != 2:
                raise MorpionError(
                    f"the model returns {len(logits)} tensors, not a policy and a value"
                )
            logits, values = logits[0], _values(logits[1], len(images))
        if logits.shape != (wanted := (len(images), *POLICY_SHAPE)):
            raise MorpionError(f"the model's policy must have shape {wanted}, not {logits.shape}")
        legal = [own.ravel()[at].astype(float) for own, at in zip(logits, actions, strict=True)]
        if not np.isfinite(np.concatenate(legal)).all():
            raise MorpionError("the model's policy is not a finite number at some legal move")
        return [value + own - own.max() for value, own in zip(values, legal, strict=True)]


def _values(outputs: Any, images: int) -> np.ndarray:
    values = np.array(np.asarray(outputs), float).ravel()
    if len(values) != images or not np.isfinite(np.ptp(values)):
        raise MorpionError(
            f"the model must return {images} finite numbers, one for each image, "
            f"not {brief(values.tolist())}"
        )
    return values
