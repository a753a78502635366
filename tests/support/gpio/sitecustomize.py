"""On PYTHONPATH, this gives every Python process mock pins that write their changes to a file."""

import os

from gpiozero import Device
from gpiozero.pins.mock import MockFactory, MockPin


class RecordingPin(MockPin):
    def _set_state(self, value):
        super()._set_state(value)
        with open(os.environ["PIN_LOG"], "a") as log:
            print(self.info.name, int(value), file=log)


Device.pin_factory = MockFactory(pin_class=RecordingPin)
