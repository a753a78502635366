"""What a command can ask of the trap's one writer, and what it gets back."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from trapd.mqtt.messages import Summary


class Capture(BaseModel):
    do: Literal["capture"] = "capture"


class Ingest(BaseModel):
    """The photo's bytes go with it, since the daemon may not read the user's folders."""

    do: Literal["ingest"] = "ingest"
    name: str
    time: AwareDatetime
    longest_wait: timedelta  # between photos, before it counts as a gap


class NewCard(BaseModel):
    do: Literal["new-card"] = "new-card"


class Pause(BaseModel):
    do: Literal["pause"] = "pause"
    until: AwareDatetime | None  # None resumes


class AskPulse(BaseModel):
    do: Literal["pulse"] = "pulse"


class Pulse(BaseModel):
    """What only the running daemon knows."""

    next_capture: datetime | None
    broker_connected: bool
    broker_trouble: str | None
    lamp_on: bool
    on_duty_since: datetime  # no photo was owed before this
    faults: list[str]


class Reply(BaseModel):
    error: str | None = None
    bad_image: bool = False  # the error is one photo's, and others may go on
    summary: Summary | None = None
    pulse: Pulse | None = None


Request = Capture | Ingest | NewCard | Pause | AskPulse
