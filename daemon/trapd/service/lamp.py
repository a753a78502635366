"""Keeps the attracting lamp to its plan."""

import logging
import threading
from datetime import datetime, timedelta

from trapd.days import now
from trapd.service.faults import Faults
from trapd.service.trap import Trap
from trapd.timetable.lamp import LampPlan

log = logging.getLogger(__name__)


class Lamp:
    def __init__(self, plan: LampPlan | None, trap: Trap, faults: Faults) -> None:
        self._plan, self._trap, self._faults = plan, trap, faults
        self._turn = threading.Lock()
        self.is_on = False

    def tend(self, within: timedelta) -> timedelta:
        """Returns how soon it needs looking at again."""
        if self._plan is None:
            return within
        with self._turn:
            moment = now()
            lit, out = self.next_spell(moment, within)
            on = lit <= moment and not self._trap.paused_until
            with self._faults.noted("lamp"):
                self._trap.rig.switch_lamp(on=on)
                if on != self.is_on:
                    log.info("lamp %s", "on" if on else "off")
                self.is_on = on
        return min(within, (out if lit <= moment else lit) - moment)

    def next_spell(self, moment: datetime, within: timedelta) -> tuple[datetime, datetime]:
        """One of no length at the far end, if there is none."""
        far_off = moment + within
        spells = self._plan.spells(moment, until=far_off) if self._plan else iter(())
        return next(spells, (far_off, far_off))
