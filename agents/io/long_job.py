"""Says how long a long job will take, and shows its progress."""

import math
import sys
from time import monotonic
from typing import Self

from tqdm import tqdm

from tablanette_env.system.printing import printable

_MEASURED_SECONDS = 2.0  # of work, from which its rate is taken
_LONG_SECONDS = 20.0


class LongJob:
    """A long one says so on the standard error even if its progress is not `visible`.

    `total` may be corrected as it goes. The first part is not timed, as it may have to compile.
    """

    def __init__(self, what: str | None, unit: str, total: int, visible: bool) -> None:
        self._what = what  # None keeps it quiet
        self._unit = unit
        self.total = total
        self.done = 0
        self._timed_from: tuple[float, int] | None = None
        self._visible = visible
        self._line_every = math.inf  # seconds, where there is no terminal for a bar
        self._line_at = 0.0
        disable = None if visible else True
        self._bar = tqdm(
            total=total, unit=f" {unit}", unit_scale=True, leave=False, disable=disable
        )

    def advance(self, amount: int) -> None:
        self.done += amount
        self._bar.total = self.total = max(self.total, self.done)
        self._bar.update(amount)
        now = monotonic()
        if self._timed_from is None:
            self._timed_from = now, self.done
        started, untimed = self._timed_from
        if now - started < _MEASURED_SECONDS or self.done == untimed:
            return
        left = (now - started) * (self.total - self.done) / (self.done - untimed)
        if self._what and left > _LONG_SECONDS:
            self._announce(left, now)
        elif now - self._line_at > self._line_every:
            self._say(f"{self.done / self.total:4.0%}  about {rough_time(left)} to go", now)

    def _announce(self, left: float, now: float) -> None:
        self._say(
            f"{self._what}: some {self.total:,} {self._unit}, which will take about "
            f"{rough_time(left)}.",
            now,
        )
        self._what = None
        if self._visible and self._bar.disable:
            self._line_every = max(_LONG_SECONDS, left / 10)

    def _say(self, message: str, now: float) -> None:
        self._bar.write(printable(message), file=sys.stderr)
        self._line_at = now

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()


def rough_time(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
