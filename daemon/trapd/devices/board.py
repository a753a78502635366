"""The computer that the trap runs on."""

from pathlib import Path

SYS = Path("/sys")


def read(path: Path) -> str | None:
    """A kernel file's text, or None where this board lacks it or its driver fails."""
    try:
        return path.read_text(errors="replace").strip("\0\n")
    except OSError:
        return None


def thousandths(path: Path) -> float | None:
    text = read(path) or ""
    return round(int(text) / 1000, 2) if text.removeprefix("-").isdecimal() else None


def serial_number() -> str:
    """A Pi's own, which a cloned SD card does not carry along. Empty on other computers."""
    return read(SYS / "firmware/devicetree/base/serial-number") or ""


def cpu_celsius() -> float | None:
    return thousandths(SYS / "class/thermal/thermal_zone0/temp")


def under_voltage() -> bool | None:
    """Whether a Pi's supply has sagged in the last two seconds or so; None on other computers."""
    for monitor in SYS.glob("class/hwmon/*"):
        if read(monitor / "name") == "rpi_volt":
            return read(monitor / "in0_lcrit_alarm") == "1"
    return None
