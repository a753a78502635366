"""What a command can ask of the trap's one writer, and what it gets back."""

from datetime import datetime, timedelta
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict

from trapd.agronomy.logbook import Entry
from trapd.errors import TrapError
from trapd.mqtt.messages import Summary
from trapd.worker.outfit import Inspection

TEST_PHOTO = "test-photo.jpg"


class _Model(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a command uses only one or two


class Capture(_Model):
    do: Literal["capture"] = "capture"


class Ingest(_Model):
    """The photo's bytes go with it, since the daemon may not read the user's folders."""

    do: Literal["ingest"] = "ingest"
    name: str
    time: AwareDatetime
    longest_wait: timedelta  # between photos, before it counts as a gap


class NewCard(_Model):
    do: Literal["new-card"] = "new-card"


class Pause(_Model):
    do: Literal["pause"] = "pause"
    until: AwareDatetime | None  # None resumes


class StayUp(_Model):
    do: Literal["stay-up"] = "stay-up"
    until: AwareDatetime


class MarkReviewed(_Model):
    do: Literal["reviewed"] = "reviewed"
    photos: list[str]


class Review(_Model):
    """The marks go with it, as a `Markup`'s JSON."""

    do: Literal["review"] = "review"
    photo: str


class Log(_Model):
    do: Literal["log"] = "log"
    entry: Entry


class Replay(_Model):
    do: Literal["replay"] = "replay"
    stream: str | None
    first: int
    last: int | None


class Reopen(_Model):
    """A backup has been staged."""

    do: Literal["reopen"] = "reopen"


class Recover(_Model):
    """Answered once the captures since the restored backup have been rebuilt."""

    do: Literal["recover"] = "recover"


class TestPhoto(_Model):
    """It is saved as TEST_PHOTO, and not counted."""

    do: Literal["test-photo"] = "test-photo"


class Blink(_Model):
    do: Literal["blink"] = "blink"


class AskPulse(_Model):
    do: Literal["pulse"] = "pulse"


class Pulse(_Model):
    """What only the running daemon knows."""

    next_capture: datetime | None
    broker_connected: bool
    broker_trouble: str | None
    lamp_on: bool
    on_duty_since: datetime  # no photo was owed before this
    faults: list[str]
    sagged: bool = False  # the supply's voltage, in the last day


class Reply(_Model):
    error: str | None = None
    bad_image: bool = False  # the error is one photo's, and others may go on
    summary: Summary | None = None
    pulse: Pulse | None = None
    count: int | None = None
    inspection: Inspection | None = None

    def or_raise(self) -> Self:
        if self.error:
            raise TrapError(self.error)
        return self


Request = (
    Capture
    | Ingest
    | NewCard
    | Pause
    | StayUp
    | MarkReviewed
    | Review
    | Log
    | Replay
    | Reopen
    | Recover
    | TestPhoto
    | Blink
    | AskPulse
)
