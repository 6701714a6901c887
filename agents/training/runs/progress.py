"""Shows a run's progress: a bar on a terminal, and otherwise a line at each validation."""

import sys

from tqdm import tqdm

from ..config.run_config import Length
from .run_folder import Validated

_FORMAT = (
    "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_fmt}{postfix}]"
)


class Progress:
    def __init__(
        self, counts: dict[str, int], length: Length, opponent: str, visible: bool
    ) -> None:
        self._opponent = opponent if len(opponent) <= 24 else "the opponent"
        self._unit, self._total = length
        self._as_lines = visible and not sys.stderr.isatty()
        self._bar = tqdm(
            initial=counts[length.unit],
            total=length.amount,
            unit=f" {length.unit}",
            unit_scale=True,
            smoothing=0.05,
            bar_format=_FORMAT,
            dynamic_ncols=True,
            disable=self._as_lines or not visible,
        )

    def show(self, row: dict[str, float], validated: Validated) -> None:
        """Of the latest log entry, and the latest validation."""
        latest = f"margin {validated.margin:+.2f} over {self._opponent}"
        if validated.exploitability is not None:
            latest = f"exploitability {validated.exploitability:.4f}, {latest}"
        if validated.wins is not None:
            latest = f"net wins {validated.wins:+.3f}, {latest}"
        done = min(row[self._unit], self._total)
        self._bar.set_postfix_str(latest, refresh=False)
        self._bar.update(done - self._bar.n)
        if self._as_lines and "validation_margin" in row:
            print(
                f"{done / self._total:4.0%}  {row['steps']:>11,} steps  "
                f"{row['steps_per_second']:>7,.0f} steps/s  {latest}",
                file=sys.stderr,
                flush=True,
            )

    def close(self) -> None:
        self._bar.close()
