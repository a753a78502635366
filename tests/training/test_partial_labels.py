"""Learning from sets that each name only some of the classes."""

from pathlib import Path

import numpy as np
import pytest
import torch

from trapdetect.datasets.labels import Dataset, LabelledPhoto
from trapdetect.datasets.merging import merge
from trapdetect.datasets.samples import NO_LABEL
from trapdetect.networks.base import Targets
from trapdetect.networks.second_look import second_look_loss
from trapdetect.networks.task_aligned import task_aligned_loss

OTHER, WHITEFLY = 0, 1


def labelled(*names):
    boxes = np.tile([0.0, 0, 9, 9], (len(names), 1))
    return Dataset([LabelledPhoto(Path(), (99, 99), boxes, names, np.zeros(len(names), bool))])


def test_merging_notes_where_each_set_hides_the_classes_that_it_does_not_name():
    outdoors, glasshouse, empty = merge(
        [labelled("insect"), labelled("whitefly"), labelled()]
    ).photos
    assert (outdoors.names, outdoors.unsaid) == (("other_insect",), {"whitefly": "other_insect"})
    assert (glasshouse.unsaid, empty.unsaid) == ({"other_insect": None}, {})
    assert merge([labelled("insect")] * 2).classes == ("insect",)


def first_look(boxes, logits, targets):
    return task_aligned_loss(boxes, logits, boxes[0, :, :2] + 4, 8, targets)


def second_look(boxes, logits, targets):
    for_each_class = boxes[0, :, None].expand(-1, 2, -1)
    return second_look_loss(for_each_class, logits[0], torch.zeros(8, dtype=int), boxes[0], targets)


@pytest.mark.parametrize("loss", [first_look, second_look])
@pytest.mark.parametrize(
    ("label", "unsaid", "cell", "believed", "is_punished"),
    [
        (WHITEFLY, [NO_LABEL, WHITEFLY], 1, OTHER, False),
        (WHITEFLY, [NO_LABEL, WHITEFLY], 1, WHITEFLY, True),
        (WHITEFLY, [NO_LABEL, WHITEFLY], 0, OTHER, True),
        (OTHER, [OTHER, OTHER], 0, WHITEFLY, False),
        (OTHER, [OTHER, OTHER], 1, WHITEFLY, True),
        (OTHER, [OTHER, WHITEFLY], 0, WHITEFLY, True),
    ],
)
def test_only_what_a_set_says_is_held_against_the_network(
    loss, label, unsaid, cell, believed, is_punished
):
    """Cell 0 lies on the one label; the others, on bare card."""
    points = torch.tensor([[4.0 + 50 * n, 4] for n in range(8)])
    boxes = torch.cat([points - 4, points + 4], dim=1)[None]
    logits = torch.full((1, 8, 2), -5.0)
    logits[0, cell, believed] = 2
    targets = Targets(boxes[:, :1], torch.tensor([[label]]), torch.tensor([unsaid]))
    loss(boxes, logits.requires_grad_(), targets).backward()
    assert (logits.grad[0, cell, believed] > 0) == is_punished
