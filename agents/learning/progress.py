"""Shows a run's progress: a bar on a terminal, and otherwise a line at each validation."""

import sys

from tqdm import tqdm

_FORMAT = (
    "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_fmt}{postfix}]"
)


class Progress:
    def __init__(self, steps: int, total: int, opponent: str, visible: bool) -> None:
        self._opponent = opponent if len(opponent) <= 24 else "the opponent"
        self._total = total
        self._as_lines = visible and not sys.stderr.isatty()
        self._bar = tqdm(
            initial=steps,
            total=total,
            unit=" steps",
            unit_scale=True,
            smoothing=0.05,
            bar_format=_FORMAT,
            dynamic_ncols=True,
            disable=self._as_lines or not visible,
        )

    def show(self, row: dict[str, float], margin: float) -> None:
        """`row` is the latest log entry, and `margin` the latest one on validation decks."""
        latest = f"margin {margin:+.2f} over {self._opponent}"
        steps = min(row["steps"], self._total)
        self._bar.set_postfix_str(latest, refresh=False)
        self._bar.update(steps - self._bar.n)
        if self._as_lines and "validation_margin" in row:
            print(
                f"{steps / self._total:4.0%}  {row['steps']:>11,} steps  "
                f"{row['steps_per_second']:>7,.0f} steps/s  {latest}",
                file=sys.stderr,
                flush=True,
            )

    def close(self) -> None:
        self._bar.close()
