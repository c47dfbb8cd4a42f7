"""Muon (Jordan et al., 2024), for small networks that start from nothing. torch's own takes no convolutions."""

from typing import Any

import torch

MOMENTUM = 0.95
NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315  # the authors' coefficients, for five rounds
ROUNDS = 5
ADAM_SIZE = 0.2  # the usual root mean square of AdamW's update, so that its learning rates serve


class Muon(torch.optim.AdamW):
    """A matrix moves along its momentum with all singular values made about 1. Vectors are left to AdamW."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in (one for one in group["params"] if one.ndim > 1 and one.grad is not None):
                if not (state := self.state[matrix]):
                    state |= {"step": torch.zeros(()), "momentum": torch.zeros_like(matrix)}  # AdamW loads a step
                ahead = matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
                update = _orthogonal(ahead).reshape(matrix.shape) * ADAM_SIZE * max(ahead.shape) ** 0.5
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])
                matrix.grad = None
        return super().step(closure)


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    x = (matrix / (matrix.norm() + 1e-7)).bfloat16()
    for _ in range(ROUNDS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x.float()
