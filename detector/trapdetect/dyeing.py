"""Gives a card or sheet the colour that a model knows.

Under a grow light or an ultraviolet lamp, or on a blue card, it would count next to nothing.
"""

from enum import StrEnum

import cv2
import numpy as np

from trapdetect.boxes import Floats
from trapdetect.lighting import WEAK_CHANNEL_FLOOR, Pixels

_SAMPLE_STEP = 32  # px
_MARGIN = 20  # levels; keeps the noise of a black frame from passing for a colour
_A_CARD, _A_FAR_CARD = 0.1, 0.03  # the least shares of the frame
_PALEST_YELLOW = 0.88  # blue against green or red; draining a deeper one would hide its whiteflies
_DRAINED = 0.75  # of the green
_MAX_GAIN = 5  # a weaker channel holds little but noise


class Background(StrEnum):
    YELLOW = "yellow"
    WHITE = "white"


def background_of(pixels: Pixels) -> Background | None:
    samples = _sampled(pixels)
    if _shows_blue(samples):
        return None
    if _yellow_share(samples) > _A_CARD:  # first, since yellow cards are often laid on white paper
        return Background.YELLOW
    return Background.WHITE if _is_white(_sheet_colour(samples)) else None


def dyed(pixels: Pixels, background: Background) -> Pixels:
    """A BGR image that already has this background is returned as it is."""
    dye = _yellowed if background is Background.YELLOW else _whitened
    return np.asarray(dye(pixels, _sampled(pixels)), np.uint8)


def _whitened(pixels: Pixels, samples: Floats) -> cv2.typing.MatLike:
    sheet = _sheet_colour(samples)
    return pixels if _is_white(sheet) else cv2.transform(pixels, np.diag(_gains(sheet)))


def _yellowed(pixels: Pixels, samples: Floats) -> cv2.typing.MatLike:
    if _shows_blue(samples):  # black, white, brown and yellow stay, and so do most insects
        blue, green, red = cv2.split(pixels)
        return cv2.merge([cv2.min(blue, red), cv2.max(blue, green), cv2.max(blue, red)])
    if _yellow_share(samples) > _A_FAR_CARD:
        return pixels
    most_blue = int(pixels[::4, ::4, 0].max())  # the samples would miss a whitefly
    return cv2.transform(pixels, _to_yellow(_warmest_colour(samples), most_blue))


def _to_yellow(card: Floats, most_blue: int) -> Floats:
    """The matrix that levels a card's green and red, and sets its blue so that whiteflies show."""
    (green_gain, red_gain), brightness = _gains(card[1:]), card[1:].max()
    matrix = np.diag([1, green_gain, red_gain])
    if card[0] > _PALEST_YELLOW * brightness:
        matrix[0, 1] = -_DRAINED * green_gain
    else:  # a warm lamp lacks blue even more than green; under a pink one, white still has plenty
        matrix[0, 0] = np.clip(min(green_gain**2, brightness / max(most_blue, 1)), 1, _MAX_GAIN)
    return matrix


def _gains(colour: Floats) -> Floats:
    """What lifts each channel to the strongest."""
    return np.asarray((colour.max() / colour.clip(1)).clip(1, _MAX_GAIN))


def _sampled(pixels: Pixels) -> Floats:
    return pixels[::_SAMPLE_STEP, ::_SAMPLE_STEP].reshape(-1, 3).astype(np.float32)


def _shows_blue(samples: Floats) -> bool:
    blue, green, red = samples.T
    is_blue = (blue > 1.25 * red + _MARGIN) & (blue > green) & (green > red - _MARGIN)
    return bool(is_blue.mean() > _A_CARD)


def _yellow_share(samples: Floats) -> float:
    """Greenish will do, as trap cameras see it so; orange will not."""
    blue, green, red = samples.T
    is_yellow = (green > 1.5 * blue + _MARGIN) & (green > 0.8 * red) & (red > 0.6 * green)
    return float(is_yellow.mean())


def _is_white(colour: Floats) -> bool:
    """Or so near it that evening out does the rest."""
    return bool(colour.min() >= WEAK_CHANNEL_FLOOR * colour.max())


def _sheet_colour(samples: Floats) -> Floats:
    return np.asarray(np.quantile(samples, 1 - _A_CARD, axis=0))


def _warmest_colour(samples: Floats) -> Floats:
    warmth = 1.25 * samples[:, 1:].max(axis=1) - samples[:, 0]  # among greys, the brightest wins
    return np.asarray(np.median(samples[warmth >= np.quantile(warmth, 1 - 2 * _A_CARD)], axis=0))
