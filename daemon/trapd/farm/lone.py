"""A trap on its own. It is read from its database, and written through its one writer."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from trapd.config import Config
from trapd.days import now
from trapd.farm.base import Farm, Handle, UnknownTrapError
from trapd.store.reader import reading
from trapd.store.sql import OWN, Sql

if TYPE_CHECKING:
    from trapd.agronomy.logbook import Entry
    from trapd.farm.view import TrapView
    from trapd.service.requests import Reply, Request


class LoneTrap(Farm):
    def __init__(self, config: Config) -> None:
        self.site = self.config = config
        self.name = config.trap.id

    def reading(self) -> AbstractContextManager[Sql]:
        return reading(self.config.storage.dir)

    def handle(self, trap: str | None) -> Handle:
        own = self.config.trap
        if trap not in (None, own.id):
            raise UnknownTrapError(f"this is the trap {own.id}, not {trap}")
        return Handle(own.id, OWN, own.kind, own.timezone)

    def views(self, trap: Handle | None = None) -> list["TrapView"]:
        from trapd.advice.glance import Glance
        from trapd.advice.situation import Situation
        from trapd.config.advice import Advice
        from trapd.farm.view import TrapView
        from trapd.service.control import ask_pulse
        from trapd.service.status_message import status_of
        from trapd.store import alerts

        config, own = self.config, self.handle(None)
        pulse = ask_pulse(config.storage.dir)
        with reading(config.storage.dir) as connection:
            status = status_of(config, connection, pulse)
            lately = Situation.read(connection, OWN, status, own.zone, now(), Advice())
            return [TrapView(own, status, Glance.of(lately), alerts.still_open(connection)[OWN])]

    def enter(self, trap: Handle, entry: "Entry") -> None:
        from trapd.service.requests import Log

        self.ask(Log(entry=entry))

    def ask(self, request: "Request", data: bytes = b"") -> "Reply":
        from trapd.service.writer import writer

        with writer(self.config) as answer:
            return answer(request, data).or_raise()
