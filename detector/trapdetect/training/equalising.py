"""Brings a layer's channels to like ranges, since INT8 gives them all one set of 256 levels.

What a channel gains its readers undo, so in float nothing changes (Nagel et al., 2019).
"""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from trapdetect.datasets.samples import Sample
from trapdetect.description import Description
from trapdetect.networks.base import Channels, Network
from trapdetect.training.batches import as_input
from trapdetect.training.export import inputs_for

_QUIETEST = 0.1  # of the loudest channel; one that these crops barely stir may yet be loud
_STRENGTH = 0.8  # at 1, the readers' weights would lose the precision that the channels gain


@torch.no_grad()
def equalised(network: Network, crops: Sequence[Sample], description: Description) -> Network:
    network = copy.deepcopy(network).eval()
    if shared := network.shared_channels():
        peaks = _peaks(network, crops, description)
        for channels in shared:
            loudness = torch.stack([peaks[w] / peaks[w].max() for w in channels.writers]).amax(0)
            _amplify(channels, loudness.nan_to_num(1).clamp(min=_QUIETEST) ** -_STRENGTH)
    return network


def _peaks(
    network: Network, crops: Sequence[Sample], description: Description
) -> dict[nn.Module, Tensor]:
    """The highest value of each writer's channels."""
    peaks: dict[nn.Module, Tensor] = {}

    def note(writer: nn.Module, _: object, output: Tensor) -> None:
        peak = output.amax(dim=(0, 2, 3))
        peaks[writer] = peak.maximum(peaks.get(writer, peak))

    writers = [writer for channels in network.shared_channels() for writer in channels.writers]
    hooks, cpu = [writer.register_forward_hook(note) for writer in writers], torch.device("cpu")
    for crop in crops:
        pixels, *second = map(torch.as_tensor, inputs_for(crop, description).values())
        network(as_input(pixels, cpu))
        if second:
            network.reconsider(as_input(second[0], cpu), *second[1:])
    for hook in hooks:
        hook.remove()
    return peaks


def _amplify(channels: Channels, gains: Tensor) -> None:
    for writer in channels.writers:
        *_, last = (layer for layer in writer.modules() if isinstance(layer, nn.BatchNorm2d))
        for parameter in last.parameters():
            parameter.mul_(gains)
    for reader in channels.readers:
        first = next(layer for layer in reader.modules() if isinstance(layer, nn.Conv2d))
        first.weight.div_(gains[:, None, None])
