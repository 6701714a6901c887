"""Players for Tablić and Tablanette: load them, train them and measure them.

The names in `__all__` are the public interface; the modules are not. Torch is imported only when
a network is used.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from .analysis.differences import Differences, difference
from .analysis.losses import Review
from .analysis.move_values import MoveValues, move_values
from .analysis.partners import CrossPlay, cross_play
from .analysis.review import review
from .analysis.sweeps import Sweep, sweep
from .arena.comparison import Comparison, compare
from .arena.evaluation import evaluate
from .arena.exact import ExactEvaluation, ExactExploit, evaluate_exactly
from .arena.faults import AgentError
from .arena.records import Record, read_records
from .arena.results import Evaluation, Result
from .arena.standings import Tournament
from .arena.tournament import tournament
from .players.loading import load
from .players.policy import from_policy
from .search.endgame import solve
from .search.policy_search import PolicySearch
from .studies.psro import PSRO, psro
from .studies.results import Study
from .studies.study import study
from .training.algorithms import register_algorithm
from .training.config.algorithm_config import AlgorithmConfig, SelfPlayConfig
from .training.datasets.collection import Dataset, collect
from .training.envs.making import make_vec_env
from .training.network_algorithm import Algorithm
from .training.responses.exploit import Exploit, exploit
from .training.train import Run, train

if TYPE_CHECKING:
    from .nn.own import LegalRows, RecurrentNetwork, RowNetwork
    from .nn.saving import save
    from .players.exporting import export
    from .plots.plot import plot
    from .training.algorithms.policy_iteration.sb3 import PolicyIteration
    from .training.collector import Collector
    from .training.envs.rollout import Rollout

# Torch's idle threads spin for milliseconds by default. On a busy machine they then take the core
# from the thread that they wait for, and a small network runs ten times slower or worse. This is
# as fast on an idle one. OpenMP reads it once, when torch is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")

# The names that need torch or Matplotlib, and their modules
_LAZY = {
    "Collector": ".training.collector",
    "LegalRows": ".nn.own",
    "PolicyIteration": ".training.algorithms.policy_iteration.sb3",
    "RecurrentNetwork": ".nn.own",
    "Rollout": ".training.envs.rollout",
    "RowNetwork": ".nn.own",
    "export": ".players.exporting",
    "plot": ".plots.plot",
    "save": ".nn.saving",
}

__all__ = [
    "PSRO",
    "AgentError",
    "Algorithm",
    "AlgorithmConfig",
    "Collector",
    "Comparison",
    "CrossPlay",
    "Dataset",
    "Differences",
    "Evaluation",
    "ExactEvaluation",
    "ExactExploit",
    "Exploit",
    "LegalRows",
    "MoveValues",
    "PolicyIteration",
    "PolicySearch",
    "Record",
    "RecurrentNetwork",
    "Result",
    "Review",
    "Rollout",
    "RowNetwork",
    "Run",
    "SelfPlayConfig",
    "Study",
    "Sweep",
    "Tournament",
    "collect",
    "compare",
    "cross_play",
    "difference",
    "evaluate",
    "evaluate_exactly",
    "exploit",
    "export",
    "from_policy",
    "load",
    "make_vec_env",
    "move_values",
    "plot",
    "psro",
    "read_records",
    "register_algorithm",
    "review",
    "save",
    "solve",
    "study",
    "sweep",
    "tournament",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_LAZY]
