"""What is going wrong in the daemon's jobs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from trapd.errors import TrapError
from trapdetect import TrapdetectError

log = logging.getLogger(__name__)


class Faults(dict[str, str]):
    """By job."""

    @contextmanager
    def noted(self, job: str) -> Iterator[None]:
        """Whatever goes wrong, the trap goes on, and `status` tells until the job works again."""
        try:
            yield
        except Exception as error:
            fault = f"{job} failed: {error}"
            if self.get(job) != fault:
                log.error("%s", fault, exc_info=not isinstance(error, TrapError | TrapdetectError))
            self[job] = fault
        else:
            self.pop(job, None)
