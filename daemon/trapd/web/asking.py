"""What a request asks for."""

from typing import TypeVar

from flask import current_app, request
from pydantic import BaseModel, ConfigDict, ValidationError

from trapd.agronomy.logbook import Deed, Entry
from trapd.agronomy.periods import By
from trapd.config.fields import Day
from trapd.errors import TrapError
from trapd.farm.base import Farm, Handle

M = TypeVar("M", bound=BaseModel)


class Span(BaseModel):
    by: By | None = None
    since: Day | None = None
    until: Day | None = None


class NewEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Deed
    date: Day | None = None
    subject: str = ""
    count: int | None = None
    note: str = ""

    def add_to(self, trap: Handle) -> Entry:
        return farm().add_to_log(trap, self.kind, self.date, self.subject, self.count, self.note)


def farm() -> Farm:
    served: Farm = current_app.extensions["farm"]
    return served


def asked(kind: type[M]) -> M:
    """From the JSON body, or else from the form and the query, where empty means not given."""
    try:
        if request.is_json:
            return kind.model_validate_json(request.get_data())
        return kind.model_validate({key: text for key, text in request.values.items() if text})
    except ValidationError as error:
        first = error.errors()[0]
        where, why = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise TrapError(f"{where}: {why}" if where else why) from None
