"""A numeric setting, with its range and its explanation."""

from contextlib import suppress
from dataclasses import dataclass, replace

from les_core.base.errors import ImpossibleSetting

LEVELS = "in units of 1/255 (8 means 0.031)"


@dataclass(frozen=True)
class Control:
    """An integer default makes it whole-numbered."""

    key: str
    label: str
    default: float
    low: float
    high: float
    help: str
    unit: str = ""

    def at(self, default: float) -> Control:
        return replace(self, default=default)

    def accept(self, given: float | str) -> float:
        whole = isinstance(self.default, int)
        with suppress(ValueError, TypeError):
            if self.low <= (value := float(given)) <= self.high and not (whole and value % 1):
                return int(value) if whole else value
        kind = "a whole number" if whole else "a number"
        unit = f", {self.unit}" if self.unit else ""
        raise ImpossibleSetting(
            self.key, f"it must be {kind} from {self.low:g} to {self.high:g}{unit}"
        )
