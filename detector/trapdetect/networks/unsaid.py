"""Keeps a loss from punishing what a set's labels leave unsaid."""

import torch
from torch import Tensor

from trapdetect.datasets.samples import NO_LABEL

# Fainter guesses at an unsaid class are still discouraged, or nothing would stop them spreading.
_BELIEVED = 0.25


def excused(scores: Tensor, labelled_as: Tensor, unsaid: Tensor) -> Tensor:
    """The scores (..., classes) on which a set has no say. `unsaid` is as in `Targets`."""
    named = unsaid == torch.arange(unsaid.shape[-1], device=unsaid.device)
    believed = (unsaid == labelled_as[..., None]) & ~named & (scores > _BELIEVED)
    # If it is of that species, then neither must it be called `other_insect`.
    return believed | (believed.any(dim=-1) & (labelled_as != NO_LABEL))[..., None]
