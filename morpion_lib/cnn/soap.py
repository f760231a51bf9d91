"""The SOAP optimiser (Vyas et al. 2024): Adam, in the eigenbasis of each layer's gradients.

A grid's pixels are strongly correlated: a line never comes without its dots. Adam scales each
weight alone, so it crawls along the directions that tell nearly equal grids apart. Rotating the
gradient first removes those correlations, at little cost for layers this small.
"""

import torch
from torch import nn

# What each running mean keeps at a step.
_MOMENTUM = 0.9
_SQUARES = 0.99
_COVARIANCES = 0.98
_STEPS_PER_BASIS = 20
_WIDEST = 1024  # A wider layer gets plain Adam: its basis would cost too much.


class Soap:
    """`state` is everything that a checkpoint must keep, but for the step's number."""

    def __init__(self, network: nn.Module) -> None:
        self._layers: dict[str, list[nn.Parameter]] = {}
        for name, layer in network.named_modules():
            own = {key: p for key, p in layer.named_parameters(recurse=False) if p.requires_grad}
            if own.keys() <= {"weight", "bias"} and len({p.shape[:1] for p in own.values()}) == 1:
                self._layers[name] = [*own.values()]  # The bias is one more column of the weights.
            else:
                self._layers |= {f"{name}.{key}": [p] for key, p in own.items()}
        self.state: dict[str, torch.Tensor] = {}

    @torch.no_grad()
    def step(self, number: int, rate: float) -> None:
        """Take step `number`, counted from 1, along the gradients that the parameters hold."""
        for name, parameters in self._layers.items():
            parts = [
                p.grad.reshape(*p.shape[:1] or [1], -1) for p in parameters if p.grad is not None
            ]
            if not parts:  # The loss did not use this layer.
                continue
            gradient = torch.cat(parts, dim=1)
            momentum = self._mean(f"{name}/momentum", gradient, _MOMENTUM)
            if max(gradient.shape) > _WIDEST:
                update = self._adam(name, gradient, momentum, number)
            else:
                left = self._basis(f"{name}/outputs", gradient, number)
                right = self._basis(f"{name}/inputs", gradient.T, number)
                turned = left.T @ gradient @ right, left.T @ momentum @ right
                update = left @ self._adam(name, *turned, number) @ right.T
            changes = update.split([part.shape[1] for part in parts], dim=1)
            for parameter, change in zip(parameters, changes, strict=True):
                parameter.sub_(rate * change.reshape(parameter.shape))

    def _adam(
        self, name: str, gradient: torch.Tensor, momentum: torch.Tensor, number: int
    ) -> torch.Tensor:
        squares = self._mean(f"{name}/squares", gradient**2, _SQUARES)
        spread = (squares / (1 - _SQUARES**number)).sqrt() + 1e-8
        return momentum / (1 - _MOMENTUM**number) / spread

    def _basis(self, key: str, matrix: torch.Tensor, number: int) -> torch.Tensor:
        covariance = self._mean(key, matrix @ matrix.T, _COVARIANCES)
        if number < _STEPS_PER_BASIS or number % _STEPS_PER_BASIS == 1:
            basis = torch.linalg.eigh(covariance.cpu().double()).eigenvectors
            self.state[f"{key}_basis"] = basis.to(matrix).contiguous()
        return self.state[f"{key}_basis"]

    def _mean(self, key: str, value: torch.Tensor, keep: float) -> torch.Tensor:
        return self.state.setdefault(key, torch.zeros_like(value)).lerp_(value, 1 - keep)
