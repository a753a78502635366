"""Switches the board off, but only once something is sure to switch it on again."""

import subprocess
from datetime import timedelta
from pathlib import Path

from trapd.devices import board
from trapd.errors import DeviceError

_PI_5 = "rpi-rtc"
_SLACK = 5  # s between the alarm that was asked for and the one that is read back


def wake_alarm(chosen: Path | None) -> Path:
    """Any RTC takes an alarm, but only one that is wired to the power supply wakes the board."""
    if chosen:
        return chosen
    for clock in sorted(board.SYS.glob("class/rtc/*")):
        if _PI_5 in (board.read(clock / "name") or ""):
            return clock / "wakealarm"
    raise DeviceError(
        "only a Pi 5 can wake itself; for an RTC that switches the power, set solar.wake_alarm"
    )


def set_alarm(alarm: Path, delay: timedelta) -> None:
    """Returns only if the alarm reads back as set. It goes by the RTC's own time."""
    try:
        due = int((alarm.parent / "since_epoch").read_text()) + round(delay.total_seconds())
        alarm.write_text("0")  # an alarm that is set cannot be moved
        alarm.write_text(str(due))
        stored = alarm.read_text().strip()
    except (OSError, ValueError) as error:
        raise DeviceError(
            f"cannot set {alarm} ({getattr(error, 'strerror', error)}); run install.sh --solar"
        ) from None
    if not stored.isdecimal() or abs(int(stored) - due) > _SLACK:
        raise DeviceError(f"{alarm} reads back as {stored or 'unset'}, not {due}")


def power_off() -> None:
    try:
        done = subprocess.run(
            ["systemctl", "--no-ask-password", "poweroff"],
            capture_output=True,
            text=True,
            timeout=30,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DeviceError(f"cannot power off: {error}") from None
    if done.returncode:
        raise DeviceError(f"cannot power off ({done.stderr.strip()}); run install.sh --solar")
