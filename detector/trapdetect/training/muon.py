"""Muon (Jordan et al., 2024): a kernel's momentum is made orthogonal before it is applied.

torch's own takes only matrices, and works in bfloat16, which most CPUs are slow at.
"""

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315


class AdamWithMuon(torch.optim.AdamW):
    """Groups marked `muon` take Muon's steps, and the others AdamW's."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in group["params"] if group["muon"] else ():
                if not (state := self.state[kernel]):  # Adam loads no state that lacks a step
                    state.update(momentum=torch.zeros_like(kernel), step=torch.zeros(()))
                momentum = state["momentum"]
                momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
                update = _orthogonal(kernel.grad.lerp(momentum, _MOMENTUM).flatten(1))
                as_large_as_adams = 0.2 * max(update.shape) ** 0.5
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.sub_(update.view(kernel.shape), alpha=group["lr"] * as_large_as_adams)
                kernel.grad = None
        super().step()


def _orthogonal(matrix: Tensor) -> Tensor:
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (torch.linalg.matrix_norm(matrix) + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
