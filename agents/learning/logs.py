"""A run's logs: progress.csv and TensorBoard, both with one entry for each update."""

import csv
import io
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from ..files import write_atomically
from .run_folder import RunFolder

# Later releases may add columns at the end. They never rename or remove one.
COLUMNS = (
    *("steps", "moves", "deals", "seconds", "steps_per_second", "train_margin"),
    *("validation_margin", "validation_low", "validation_high", "learning_rate"),
    *("entropy_loss", "policy_gradient_loss", "value_loss", "approx_kl", "explained_variance"),
)


def read_progress(path: Path) -> list[dict[str, str]]:
    """The whole rows of a progress file. A kill can leave part of one at its end."""
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    rows = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
    return [row for row in rows if (row.get("steps") or "").isdecimal()]


class Logs:
    """Opening them drops entries past `steps`: that work was lost, and is about to be redone."""

    def __init__(self, folder: RunFolder, steps: int | None) -> None:
        first_new = 0 if steps is None else steps + 1
        kept = io.StringIO()
        writer = csv.DictWriter(kept, COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(r for r in read_progress(folder.progress) if int(r["steps"]) < first_new)
        write_atomically(folder.progress, kept.getvalue().encode())
        self._file = folder.progress.open("a", encoding="utf-8", newline="")
        self._csv = csv.DictWriter(self._file, COLUMNS, lineterminator="\n")
        self._board = SummaryWriter(str(folder.tensorboard), purge_step=first_new)

    def write(self, row: dict[str, float]) -> None:
        self._csv.writerow({k: v if isinstance(v, int) else f"{v:.7g}" for k, v in row.items()})
        self._file.flush()
        for name, value in row.items():
            if name != "steps":
                self._board.add_scalar(_tag(name), value, row["steps"])

    def flush(self) -> None:
        self._board.flush()

    def close(self) -> None:
        self._file.close()
        self._board.close()


def _tag(column: str) -> str:
    if column.startswith(("validation_", "train_")):
        return column.replace("_", "/", 1)
    is_count = column in ("moves", "deals", "seconds", "steps_per_second")
    return f"{'time' if is_count else 'train'}/{column}"
