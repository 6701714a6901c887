"""A run's checkpoints as a tournament's entrants, and whether a later one has forgotten."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from tablanette_env import TablanetteError

from ..io.files import user_path
from ..io.text import counted
from ..players.loading import AgentLike
from ..stats.intervals import t_quantile
from .pairings import Pairing
from .standings import Forgetting


def checkpoints_in(folder: Path) -> dict[int, Path]:
    """The models in a run's `kept` or `pool` folder, by their steps, the oldest first."""
    files = (path for path in folder.glob("*.safetensors") if path.stem.isdecimal())
    return dict(sorted((int(path.stem), path) for path in files))


def with_checkpoints(specs: Sequence[AgentLike]) -> tuple[list[AgentLike], list[range]]:
    """The entrants, where such a folder stands for its models; and the places of each folder's."""
    entrants = list[AgentLike]()
    runs = []
    for spec in specs:
        is_folder = isinstance(spec, str | os.PathLike) and Path(spec).name in ("kept", "pool")
        models = list(checkpoints_in(user_path(spec)).values()) if is_folder else []  # type: ignore[arg-type]
        if is_folder and len(specs) == 1 and len(models) < 2:
            raise TablanetteError(
                f"{spec} has {counted(len(models), 'checkpoint')}, and a tournament needs two. A "
                "run writes its kept folder if keep.every is set, and a pool only in self-play."
            )
        if len(models) > 1:
            runs.append(range(len(entrants), len(entrants) + len(models)))
        entrants += models or [spec]
    return entrants, runs


def find_forgetting(
    runs: list[range], pairings: dict[tuple[int, int], Pairing]
) -> list[Forgetting] | None:
    """Of runs that only improve, at most 1 in 20 has any finding: Bonferroni's correction.

    The level is the two-sided one, as an interval of skewed margins errs mostly on one side.
    """
    pairs = [pairings[b, a] for run in runs for a, b in itertools.combinations(run, 2)]
    found = []
    for p in pairs:
        if p.margin is not None and p.margin_ci and p.margin < 0:
            error = (p.margin_ci[1] - p.margin) / t_quantile(p.deals)
            if -p.margin > error * t_quantile(p.deals, 0.025 / len(pairs)):
                found.append(Forgetting(p.agent, p.opponent, p.margin, p.margin_ci))
    return found if runs else None
