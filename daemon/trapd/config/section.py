"""What every section of a config file has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def _both_or_neither(self, a: str, b: str) -> None:
        if (getattr(self, a) is None) != (getattr(self, b) is None):
            first, second = (type(self).model_fields[name].alias or name for name in (a, b))
            raise ValueError(f"{first} and {second} go together; set both or neither")

    def _at_most_one(self, a: str, b: str) -> None:
        if getattr(self, a) and getattr(self, b):
            raise ValueError(f"{a} and {b} are alternatives; keep one")
