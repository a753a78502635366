"""The trap's one writer: in the daemon, or in a command while no daemon runs."""

import threading
from datetime import UTC, datetime
from functools import partial

from trapd.config import Config
from trapd.days import now
from trapd.devices.board import serial_number
from trapd.devices.camera import Shot
from trapd.errors import TrapError
from trapd.mqtt.messages import Summary
from trapd.service.recorder import Recorder
from trapd.service.requests import Capture, Ingest, NewCard, Pause, Reply, Request
from trapd.service.rig import Rig
from trapd.store import captures, outbox
from trapd.store.database import Database
from trapd.tally import Quality
from trapd.timetable.captures import watch_ends
from trapdetect import ImageError


class Trap:
    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self._recorder = Recorder(config, database)
        self._turn = threading.Lock()
        self.rig = Rig(config, database)
        with database.transaction() as session:
            state = outbox.open_stream(session, owner=f"{config.trap.id}@{serial_number()}")
        self._paused_until = state.paused_until

    @property
    def paused_until(self) -> datetime | None:
        return self._paused_until if self._paused_until and self._paused_until > now() else None

    def answer(self, request: Request, data: bytes) -> Reply:
        try:
            match request:
                case Capture():
                    return Reply(summary=self.capture())
                case Ingest():
                    return Reply(summary=self._ingest(request, data))
                case NewCard():
                    with self._turn, self._database.transaction() as session:
                        outbox.state_of(session).card_changed = True
                case Pause(until=until):
                    with self._turn, self._database.transaction() as session:
                        outbox.state_of(session).paused_until = self._paused_until = until
        except (TrapError, ImageError) as error:
            return Reply(error=str(error), bad_image=isinstance(error, ImageError))
        return Reply()

    def capture(self) -> Summary:
        with self._turn:
            if self.paused_until:
                raise TrapError("the trap is paused; run `trapctl resume` first")
            shot = self.rig.photograph()
            time, source = now().replace(microsecond=0), self._config.camera.source
            gap_from = partial(watch_ends, self._config.timetable)
            try:
                summary = self._recorder.record(shot, time, source, gap_from)
            except ImageError as error:
                self.rig.reject_photo()
                raise ImageError(f"{shot.origin or 'the photo'}: {error}") from None
            if summary.quality is not Quality.GOOD:
                self.rig.reject_photo()
            elif self._config.tray:  # only now: a catch must be stored before it is thrown away
                self._empty_tray()
            return summary

    def close(self) -> None:
        with self._turn:
            self.rig.close()

    def _empty_tray(self) -> None:
        with self._database.transaction() as session:
            outbox.state_of(session).tray_emptied = True
        self.rig.empty_tray()

    def _ingest(self, request: Ingest, data: bytes) -> Summary | None:
        time = request.time.astimezone(UTC).replace(microsecond=0)
        with self._turn:
            if self._recorder.holds(data, time, request.name):
                return None
            shot = Shot(data, request.name)
            return self._recorder.record(
                shot, time, captures.INGEST, lambda last: last + request.longest_wait
            )
