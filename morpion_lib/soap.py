"""The SOAP optimiser (Vyas et al. 2024): Adam, in the eigenbasis of each layer's gradients.

A grid's pixels are strongly correlated: a line never comes without its dots. Adam scales each
weight alone, so it crawls along the directions that tell nearly equal grids apart. Rotating the
gradient first removes those correlations, at little cost for layers this small.
"""

import torch
from torch import nn

_MOMENTUM, _SQUARES, _COVARIANCES = 0.9, 0.99, 0.98  # What each running mean keeps at a step.
_STEPS_PER_BASIS = 20


class Soap:
    """`state` is everything that a checkpoint must keep, but for the step's number."""

    def __init__(self, network: nn.Module) -> None:
        # A layer's bias is one more column of its weights.
        self._layers = {
            name: parameters
            for name, layer in network.named_modules()
            if (parameters := [p for p in layer.parameters(recurse=False) if p.requires_grad])
        }
        self.state: dict[str, torch.Tensor] = {}

    @torch.no_grad()
    def step(self, number: int, rate: float) -> None:
        """Take step `number`, counted from 1, along the gradients that the parameters hold."""
        for name, parameters in self._layers.items():
            parts = [p.grad.reshape(len(p), -1) for p in parameters if p.grad is not None]
            gradient = torch.cat(parts, dim=1)
            for side, matrix in (("outputs", gradient), ("inputs", gradient.T)):
                covariance = self._mean(f"{name}/{side}", matrix @ matrix.T, _COVARIANCES)
                if number < _STEPS_PER_BASIS or number % _STEPS_PER_BASIS == 1:
                    basis = torch.linalg.eigh(covariance.cpu().double()).eigenvectors
                    self.state[f"{name}/{side}_basis"] = basis.to(gradient).contiguous()
            left, right = self.state[f"{name}/outputs_basis"], self.state[f"{name}/inputs_basis"]
            momentum = self._mean(f"{name}/momentum", gradient, _MOMENTUM)
            squares = self._mean(f"{name}/squares", (left.T @ gradient @ right) ** 2, _SQUARES)
            spread = (squares / (1 - _SQUARES**number)).sqrt() + 1e-8
            update = left @ (left.T @ momentum @ right / (1 - _MOMENTUM**number) / spread) @ right.T
            changes = update.split([part.shape[1] for part in parts], dim=1)
            for parameter, change in zip(parameters, changes, strict=True):
                parameter -= rate * change.reshape(parameter.shape)

    def _mean(self, key: str, value: torch.Tensor, keep: float) -> torch.Tensor:
        return self.state.setdefault(key, torch.zeros_like(value)).lerp_(value, 1 - keep)
