"""A run's logs: progress.csv and TensorBoard, both with one entry for each update.

A metric that is not among the file's columns goes to TensorBoard alone.
"""

import csv
import io

from torch.utils.tensorboard import SummaryWriter

from ..io.files import write_atomically
from .progress_file import COLUMNS, read_progress
from .run_folder import RunFolder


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
        self._csv = csv.DictWriter(self._file, COLUMNS, extrasaction="ignore", lineterminator="\n")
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
    if column.startswith("rating"):
        return f"pool/{column}"
    is_count = column in ("moves", "deals", "seconds", "steps_per_second")
    return f"{'time' if is_count else 'train'}/{column}"
