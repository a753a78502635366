"""The computer that the trap runs on."""

from pathlib import Path

_SERIAL = Path("/sys/firmware/devicetree/base/serial-number")


def serial_number() -> str:
    """A Pi's own, which a cloned SD card does not carry along. Empty on other computers."""
    try:
        return _SERIAL.read_text().strip("\0\n")
    except OSError:
        return ""
