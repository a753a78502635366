"""The trap's one writer: in the daemon, or in a command while no daemon runs."""

import logging
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from trapd.config import Config
from trapd.days import ClockReading, still_ahead
from trapd.devices.board import serial_number
from trapd.devices.clock import read_clock
from trapd.errors import TrapError
from trapd.markup import Markup
from trapd.mqtt.messages import Summary
from trapd.service import requests
from trapd.service.clock_repair import repair_times
from trapd.service.corrections import Corrections
from trapd.service.housekeeping import keep_house
from trapd.service.previews import offer_preview
from trapd.service.recorder import Recorder, digest_of
from trapd.service.recovery import Recovery
from trapd.service.requests import Reply, Request
from trapd.service.rig import Rig
from trapd.service.watchdog import TimedLock
from trapd.store import captures, outbox
from trapd.store.database import Database
from trapd.store.tables import CaptureRow
from trapd.tally import INGEST, Quality
from trapd.timetable.captures import watch_ends
from trapdetect import ImageError, TrapdetectError

if TYPE_CHECKING:
    from trapd.worker.bench import Bench

log = logging.getLogger(__name__)


class Trap:
    def __init__(self, config: Config, database: Database, bench: "Bench") -> None:
        self._config, self._database, self._bench = config, database, bench
        self._recorder = Recorder(config, database, bench)
        self._corrections = Corrections(config, database, bench)
        self._watch_ends = partial(watch_ends, config.timetable)
        self.turn = TimedLock()
        self.rig = Rig(config, database, bench)
        with database.transaction() as session:
            owner = f"{config.trap.id}@{serial_number()}"
            state = outbox.open_stream(session, owner, database.path.stat().st_ino)
        self._paused_until, self._stay_up_until = state.paused_until, state.stay_up_until
        self._recovery = Recovery(config, database, self._recorder, self._corrections)

    @property
    def paused_until(self) -> datetime | None:
        return still_ahead(self._paused_until)

    @property
    def stay_up_until(self) -> datetime | None:
        return still_ahead(self._stay_up_until)

    @property
    def is_recovering(self) -> bool:
        return self._recovery.is_due

    def answer(self, request: Request, data: bytes) -> Reply:
        try:
            return self._answer(request, data)
        except (TrapError, TrapdetectError, OSError) as error:
            return Reply(error=str(error), bad_image=isinstance(error, ImageError))

    def capture(self) -> Summary:
        self._finish_recovery()
        with self.turn:
            if self.paused_until:
                raise TrapError("the trap is paused; run `trapctl resume` first")
            if self._paused_until:  # or a clock that comes back wrong would revive it
                self._pause(None)
            while (summary := self._take_photo()) is None:
                pass
            if summary.quality is not Quality.GOOD:
                self.rig.reject_photo()
            elif self._config.tray:  # only now: a catch must be stored before it is thrown away
                self._set(tray_emptied=True)
                self.rig.empty_tray()
            keep_house(self._config.storage, self._database, read_clock())
            return summary

    def recover_a_little(self) -> None:
        with self.turn:
            if self._recovery.is_due:
                self._recovery.step()
                if not self.is_recovering:
                    keep_house(self._config.storage, self._database, read_clock(), at_once=True)

    def follow_clock(self) -> None:
        with self.turn:
            self._repair_times(read_clock())

    def close(self) -> None:
        with self.turn:
            self.rig.close()

    def _answer(self, request: Request, data: bytes) -> Reply:
        if isinstance(request, requests.Capture):
            return Reply(summary=self.capture())
        if isinstance(request, requests.Ingest | requests.Recover | requests.Review | requests.Log):
            self._finish_recovery()
        with self.turn:
            match request:
                case requests.Ingest():
                    return Reply(summary=self._ingest(request, data))
                case requests.NewCard():
                    self._set(card_changed=True)
                case requests.Pause(until=until):
                    self._pause(until)
                case requests.StayUp(until=until):
                    self._set(stay_up_until=until)
                    self._stay_up_until = until
                case requests.MarkReviewed(photos=photos):
                    with self._database.transaction() as session:
                        captures.mark_reviewed(session, photos)
                case requests.Review(photo=photo):
                    review = Markup.from_json(data.decode())
                    return Reply(count=self._corrections.review(photo, review))
                case requests.Log(entry=entry):
                    self._corrections.log(entry)
                case requests.Replay(stream=stream, first=first, last=last):
                    with self._database.transaction() as session:
                        count = outbox.send_again(session, stream, first, last)
                    return Reply(count=count)
                case requests.TestPhoto():
                    shot = self.rig.photograph().data
                    (self._config.storage.dir / requests.TEST_PHOTO).write_bytes(shot)
                    return Reply(inspection=self._bench.inspect(shot))
                case requests.Blink():
                    self.rig.blink()
        return Reply()

    def _take_photo(self) -> Summary | None:
        """None if it came from a folder and cannot be read, so that the next is tried."""
        shot, clock = self.rig.photograph(), read_clock()
        self._repair_times(clock)
        capture = CaptureRow(
            time=clock.time,
            source=self._config.camera.source,
            origin=shot.origin,
            boot=clock.boot,
            uptime=clock.uptime,
            clock_trusted=clock.trusted,
            **self.rig.climate()._asdict(),
        )
        try:
            summary = self._recorder.record(capture, shot.data, self._watch_ends)
        except ImageError as error:
            self.rig.reject_photo()
            if shot.origin is None:
                raise ImageError(f"the photo: {error}") from None
            log.error("skipped %s: %s", shot.origin, error)
            return None
        offer_preview(self._config, self._database, self._bench, summary, shot.data)
        return summary

    def _ingest(self, request: requests.Ingest, data: bytes) -> Summary | None:
        time = request.time.astimezone(UTC).replace(microsecond=0)
        with self._database.transaction() as session:
            if captures.holds(session, digest_of(data), time, request.name):
                return None
        capture = CaptureRow(time=time, source=INGEST, origin=request.name)
        return self._recorder.record(capture, data, lambda last: last + request.longest_wait)

    def _repair_times(self, clock: ClockReading) -> None:
        trap, database = self._config.trap, self._database
        if moved := repair_times(database, trap, clock, self._bench, self._watch_ends):
            log.warning("the clock was set; captures given their true times: %d", moved)
            keep_house(self._config.storage, database, clock, at_once=True)

    def _finish_recovery(self) -> None:
        while self.is_recovering:
            self.recover_a_little()

    def _pause(self, until: datetime | None) -> None:
        self._set(paused_until=until)
        self._paused_until = until

    def _set(self, **state: object) -> None:
        with self._database.transaction() as session:
            outbox.set_state(session, **state)
