"""A camera pointed at the simulated trap."""

from itertools import islice

import cv2
import numpy as np

from trapd.devices.camera import CameraSettings
from trapd.devices.simulated import weather
from trapd.devices.simulated.cards import SimulatedCards
from trapd.devices.simulated.drawing import WHITE, YELLOW, draw
from trapd.devices.simulated.nights import SimulatedNight
from trapd.tally import Kind
from trapdetect.lighting import Pixels

_PHOTOS_IN_A_NIGHT = 1440


def simulated_frame(kind: Kind, settings: CameraSettings, number: int) -> Pixels:
    """The trap's photo of this number, counting from 0."""
    if kind is Kind.LIGHT_SHEET:
        night, photo = divmod(number, _PHOTOS_IN_A_NIGHT)
        insects = next(islice(SimulatedNight(settings.seed + night).photos(), photo, None))
    else:
        insects = SimulatedCards(settings.seed, moths=kind is Kind.LIGHT_TRAY).insects(number)
    rng = np.random.default_rng([settings.seed, number])
    picture = draw(insects, YELLOW if kind is Kind.STICKY else WHITE)
    picture = weather.relight(weather.shake(picture, rng), rng)
    if settings.resolution:
        return np.asarray(cv2.resize(picture, settings.resolution), np.uint8)
    return picture
