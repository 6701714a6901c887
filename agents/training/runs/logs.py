"""A run's logs: progress.csv, TensorBoard and any of SB3's loggers, with an entry for each update.

A metric that is new to the file gets a column at its end.
"""

import csv
import io
from typing import TYPE_CHECKING

from torch.utils.tensorboard import SummaryWriter

from tablanette_env.errors import TablanetteError, shown

from ...io.files import write_atomically
from ...io.own_code import call_attribute, names_code
from ...nn.devices import choose_device, own_globals
from ..config.run_config import RunConfig
from .progress_file import COLUMNS, EXPLOITABILITY, other_margins, own_columns, read_progress
from .run_folder import RunFolder

if TYPE_CHECKING:
    from stable_baselines3.common.logger import KVWriter, Logger


class Logs:
    """Opening them drops entries past `steps`: that work was lost, and is about to be redone."""

    def __init__(
        self, folder: RunFolder, config: RunConfig, steps: int | None, logger: "Logger | None"
    ) -> None:
        first_new = 0 if steps is None else steps + 1
        kept = [row for row in read_progress(folder.progress) if int(row["steps"]) < first_new]
        self._path = folder.progress
        others = other_margins(len(config.validation.others))
        self._begin_file([*COLUMNS, *others, *own_columns(kept)], kept)
        self._board = SummaryWriter(str(folder.tensorboard), purge_step=first_new)
        self._config = config
        self._own_logger = _configured(folder, config, steps)
        self._loggers = [each for each in (logger, self._own_logger) if each is not None]

    def write(self, row: dict[str, float]) -> None:
        if new := [name for name in row if name not in self._csv.fieldnames]:
            self._file.close()
            self._begin_file([*self._csv.fieldnames, *new], read_progress(self._path))
        self._csv.writerow({k: v if isinstance(v, int) else f"{v:.7g}" for k, v in row.items()})
        self._file.flush()
        steps = int(row["steps"])
        tagged = {_tag(k): v for k, v in row.items() if k != "steps"}
        for tag, value in tagged.items():
            self._board.add_scalar(tag, value, steps)
        for logger in self._loggers:
            # A writer may draw from the global generators
            with own_globals(self._config.thread_count, choose_device(self._config.device)):
                for tag, value in (tagged | {"time/total_timesteps": steps}).items():
                    logger.record(tag, value)
                logger.dump(steps)

    def flush(self) -> None:
        self._board.flush()

    def close(self) -> None:
        self._file.close()
        self._board.close()
        if self._own_logger is not None:
            self._own_logger.close()

    def _begin_file(self, columns: list[str], rows: list[dict[str, str]]) -> None:
        text = io.StringIO()
        writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        write_atomically(self._path, text.getvalue().encode())
        self._file = self._path.open("a", encoding="utf-8", newline="")
        self._csv = csv.DictWriter(self._file, columns, lineterminator="\n")


def as_logger(given: object) -> "Logger":
    from stable_baselines3.common.logger import KVWriter, Logger

    if not isinstance(given, Logger | KVWriter):
        raise TablanetteError(
            f"logger must be a Logger or a KVWriter of Stable-Baselines3, not {shown(given)}. Name "
            "its own formats in the config, as log_formats=[stdout, json]."
        )
    return given if isinstance(given, Logger) else Logger(None, [given])


def _configured(folder: RunFolder, config: RunConfig, steps: int | None) -> "Logger | None":
    """SB3's writers overwrite their files, so a resumed run's are named by their first step."""
    if not config.log_formats:
        return None
    from stable_baselines3.common.logger import Logger, make_output_format

    path = str(folder.sb3_logs)
    suffix = f"-{steps}" if steps else ""
    writers = [
        _own_writer(name, folder, config)
        if names_code(name)
        else make_output_format(name, path, suffix)
        for name in dict.fromkeys(config.log_formats)
    ]
    return Logger(path, writers)


def _own_writer(name: str, folder: RunFolder, config: RunConfig) -> "KVWriter":
    from stable_baselines3.common.logger import KVWriter

    arguments = {"folder": folder.path, "config": config.model_dump()}
    with own_globals(config.thread_count, choose_device(config.device)):
        writer = call_attribute(name, arguments, "folder and config")
    if not isinstance(writer, KVWriter):
        raise TablanetteError(
            f"{name} in log_formats must make a KVWriter of Stable-Baselines3, not {shown(writer)}."
        )
    return writer


def _tag(column: str) -> str:
    if column.startswith(("validation_", "train_")):
        return column.replace("_", "/", 1)
    if column == EXPLOITABILITY:
        return f"validation/{column}"
    if column.startswith("rating"):
        return f"pool/{column}"
    is_count = column in ("moves", "deals", "seconds", "cpu_seconds", "steps_per_second")
    return f"{'time' if is_count else 'train'}/{column}"
