"""The convolutional networks that read a grid's image."""

import copy
import threading
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from ..util.arguments import checked
from ..util.errors import MorpionError, brief, one_of, whole_number
from .drawing import SIDE

_PIXELS_AT_ONCE = 200_000  # Small enough for the activations to stay near the cache.
_HALVES = (torch.float16, torch.bfloat16)
_SWITCHING = threading.RLock()  # A hunt's threads share a module, so they take turns to switch it.


class InkConv(nn.Conv2d):
    """A convolution and a ReLU, shifted so that blank paper gives exactly zero."""

    bias: torch.Tensor

    def forward(self, cells: torch.Tensor) -> torch.Tensor:
        if self.in_channels > 1:
            sums = super().forward(cells)
        else:  # The same convolution as a matrix product: on one channel, a CPU does it faster.
            size, stride = self.kernel_size[0], self.stride[0]
            windows = cells[:, 0].unfold(1, size, stride).unfold(2, size, stride).flatten(3)
            sums = F.linear(windows, self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)
        return sums.relu() - self.bias.relu()[:, None, None]


class GridNet(nn.Module):
    """Images (batch, height, width) of any size -> one number each.

    Task "any" gives the log-odds that a move is left; task "count", the number of legal moves.
    """

    def __init__(self, task: str, kernel: int = 3, channels: int = 32, depth: int = 4) -> None:
        super().__init__()
        task = one_of("task", task, ("any", "count"))
        if whole_number("kernel", kernel, 3, 31) % 2 == 0:
            raise MorpionError(f"kernel must be odd, to be centred on a dot, not {kernel}")
        channels = whole_number("channels", channels, 1, 512)
        depth = whole_number("depth", depth, 0, 16)
        self.architecture = {"task": task, "kernel": kernel, "channels": channels, "depth": depth}
        self.provenance: dict[str, Any] = {}  # How it was trained.
        self.task, self.depth = task, depth
        # Blank pixels to add, so that a window is centred on every dot within sight of the ink.
        self.margin = kernel // 2 + 3 * (kernel // 6)
        self.first = InkConv(1, channels, kernel, stride=3)
        self.layers = nn.ModuleList(InkConv(channels, channels, 2, padding=1) for _ in range(depth))
        for layer in (self.first, *self.layers):
            gain = 2 if layer is self.first else 0.5
            nn.init.normal_(layer.weight, std=(gain / layer.weight[0].numel()) ** 0.5)
            # A deep network starts with most units on, so that signals cross all its layers.
            nn.init.constant_(layer.bias, 0.5 if depth else 0)
        if task == "any":
            self.head = nn.Sequential(nn.Linear(channels, 16), nn.ReLU(), nn.Linear(16, 1))
        else:
            detect, weigh = InkConv(channels, 16, 1), nn.Conv2d(16, 1, 1, bias=False)
            nn.init.normal_(detect.weight, std=0.01)
            nn.init.zeros_(detect.bias)
            nn.init.constant_(weigh.weight, 0.05)
            self.head = nn.Sequential(detect, weigh)

    def features(self, images: torch.Tensor) -> torch.Tensor:
        """(batch, channels, rows, columns): what each window holds. Zero on blank paper."""
        paper = F.pad(images.float(), [self.margin] * 4)[:, None]
        cells = self.first(paper)
        for number, layer in enumerate(self.layers):
            # A 2×2 layer adds a row and a column; the shortcut takes them on alternate sides.
            cells = layer(cells) + F.pad(cells, [0, 1, 0, 1] if number % 2 else [1, 0, 1, 0])
        return cells

    def shares(self, images: torch.Tensor) -> torch.Tensor:
        """(batch, rows, columns): what each window adds to the count. Zero on blank paper."""
        return self.head(self.features(images)).squeeze(1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        if self.task == "count":
            return self.shares(images).sum(dim=(1, 2))
        strongest = F.adaptive_max_pool2d(self.features(images), 1).flatten(1)
        return self.head(strongest.relu()).squeeze(1)  # relu: there is always blank paper too.


def is_plain(network: nn.Module, kind: Any = GridNet, *arguments: Any) -> bool:
    """Whether the network is a `kind` as it comes: no subclass, no changed layer and no hook."""
    if type(network) is not kind:
        return False
    with torch.random.fork_rng(devices=[]):
        plain = kind(*arguments, **network.architecture)  # type: ignore[arg-type]

    def build(layer: nn.Module) -> tuple:
        hooks = layer._forward_pre_hooks or layer._forward_hooks or "forward" in vars(layer)
        return type(layer), layer.extra_repr(), bool(hooks)

    return [*map(build, network.modules())] == [*map(build, plain.modules())]


def copy_of(network: nn.Module) -> Any:
    """`deepcopy` alone refuses the weights that `prune` and `weight_norm` compute."""
    held = [each for layer in network.modules() for each in vars(layer).values()]
    computed = [each for each in held if isinstance(each, torch.Tensor) and not each.is_leaf]
    return copy.deepcopy(network, {id(each): each.detach().clone() for each in computed})


def as_seen_by(network: nn.Module, images: np.ndarray) -> np.ndarray:
    """A `GridNet` takes any size. Another module may not, so it gets 94×94, as it does in play."""
    if isinstance(network, GridNet):
        return images
    spare = [max(0, SIDE - side) for side in images.shape[1:]]
    return np.pad(images, [(0, 0), *((each // 6 * 3, each - each // 6 * 3) for each in spare)])


def call(network: nn.Module, images: torch.Tensor) -> Any:
    """A tensor or a tuple of them, widened from the half precision that `autocast` gives."""
    try:
        outputs = network(images.float())
    except (AssertionError, IndexError, RuntimeError, ValueError) as error:
        raise MorpionError(
            f"the network fails on a float32 tensor of shape {tuple(images.shape)}, which is "
            f"(images, height, width), with no axis for a channel: {error}"
        ) from error
    return tuple(map(_widened, outputs)) if isinstance(outputs, tuple | list) else _widened(outputs)


def _widened(output: Any) -> torch.Tensor:
    if not isinstance(output, torch.Tensor):
        raise MorpionError(f"the network must return tensors, not {brief(output)}")
    return torch.atleast_1d(output.float() if output.dtype in _HALVES else output)


@checked
def predict(network: nn.Module, images: np.ndarray) -> Any:
    """A network's outputs for a stack of images, wherever it lives, and with no dropout.

    They are an array, or a tuple of arrays if the network returns a tuple.
    """
    device = next(network.parameters(), torch.empty(0)).device
    stack = torch.tensor(np.ascontiguousarray(images))
    if stack.ndim != 3:
        raise MorpionError(f"a stack of images has shape (n, height, width), not {images.shape}")
    batches = stack.split(max(1, _PIXELS_AT_ONCE // (stack.shape[1] * stack.shape[2])))
    with _SWITCHING:
        learning = [layer for layer in network.modules() if getattr(layer, "training", False)]
    with _SWITCHING if learning else nullcontext(), torch.no_grad():
        try:
            for layer in learning:  # Not `eval`, which an exported module refuses.
                layer.training = False
            outputs = [call(network, batch.to(device)) for batch in batches]
        finally:
            for layer in learning:
                layer.training = True
    if isinstance(outputs[0], tuple):
        return tuple(torch.cat(parts).cpu().numpy() for parts in zip(*outputs, strict=True))
    return torch.cat(outputs).cpu().numpy()
