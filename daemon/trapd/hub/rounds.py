"""Applies the rules to each trap that has news, and to all of them now and then."""

import time
from datetime import datetime, timedelta

from trapd.advice import findings
from trapd.advice.alerting import Herald
from trapd.advice.glance import Glance
from trapd.advice.situation import Situation
from trapd.agronomy.alerts import Concern, Finding
from trapd.config.hub import HubConfig
from trapd.days import now
from trapd.hub import gaps, roster
from trapd.hub.store import HubStore
from trapd.service.faults import Faults
from trapd.store import notices
from trapd.store.sql import Sql
from trapd.store.sqlite import as_text

_AT_LEAST_EVERY = timedelta(minutes=10)
_RECONNECTING = timedelta(minutes=3)  # after the broker is back, the traps need this long


class Rounds:
    def __init__(self, config: HubConfig, store: HubStore) -> None:
        self._config, self._store = config, store
        self._herald = Herald("hub", [notices.BROKER, notices.PEOPLE])
        self._began, self._faults = now(), Faults()

    def go_on(self, seconds: float) -> bool:
        """For about this long. Returns whether traps are still waiting."""
        moment = now()
        every = min(_AT_LEAST_EVERY, self._config.hub.silent_after)
        since = as_text(max(moment - every, self._began)), as_text(moment)
        query = (
            "SELECT id FROM traps WHERE stale OR looked NOT BETWEEN ? AND ?"
            " ORDER BY looked NULLS FIRST LIMIT 200"
        )
        with self._store.reading() as sql:
            waiting = [trap for (trap,) in sql.execute(query, since)]
        if waiting:
            with self._store.writing() as sql:
                deadline = time.monotonic() + seconds
                while waiting and time.monotonic() < deadline:
                    trap = waiting.pop(0)
                    with self._faults.noted(f"checking {trap}"):  # no trap may stop the others
                        self._look(sql, trap, moment)
                    seen = "UPDATE traps SET looked = ?, stale = FALSE WHERE id = ?"
                    sql.execute(seen, [as_text(moment), trap])
        return bool(waiting)

    def _look(self, sql: Sql, trap: str, moment: datetime) -> None:
        (member,) = roster.members(sql, self._config, trap)
        advice = self._config.advice
        situation = Situation.read(sql, trap, member.status, member.zone, moment, advice)
        silence = self._silence(member, moment)
        if member.retired:
            self._herald.settle(sql, trap, trap, [], moment)
        elif gaps.awaits_some(sql, trap):  # what is on its way may change any other verdict
            self._herald.settle(sql, trap, trap, [silence], moment, leave_others=True)
        else:
            found = [silence, *findings.of_the_trap(situation), *findings.of_the_catch(situation)]
            self._herald.settle(sql, trap, trap, found, moment)
        glance = Glance.of(situation).model_dump_json()
        sql.execute("UPDATE traps SET glance = ? WHERE id = ?", [glance, trap])

    def _silence(self, member: roster.Member, moment: datetime) -> Finding:
        patience = self._config.hub.silent_after
        if moment <= member.due + patience:
            return Finding(Concern.SILENT, "link", False, "the trap is heard again")
        is_settled = moment - self._began > min(patience, _RECONNECTING)
        text = f"nothing heard since {member.heard.astimezone(member.zone):%Y-%m-%d %H:%M}"
        return Finding(Concern.SILENT, "link", is_settled or None, text)
