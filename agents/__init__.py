"""Players for Tablić and Tablanette: load them, train them and measure them.

The names in `__all__` are the public interface; the modules are not. Torch is imported only when
a network is used.
"""

from .arena.comparison import Comparison, compare
from .arena.evaluation import evaluate
from .arena.faults import AgentError
from .arena.records import Record, read_records
from .arena.results import Evaluation, Result
from .arena.standings import Tournament
from .arena.tournament import tournament
from .players.loading import load
from .players.policy import from_policy
from .players.search.endgame import solve
from .studies.results import Study
from .studies.study import study
from .training.algorithms import register_algorithm
from .training.envs import make_vec_env
from .training.exploit import Exploit, exploit
from .training.network_algorithm import Algorithm, AlgorithmConfig
from .training.runs import Run, train

__all__ = [
    "AgentError",
    "Algorithm",
    "AlgorithmConfig",
    "Comparison",
    "Evaluation",
    "Exploit",
    "Record",
    "Result",
    "Run",
    "Study",
    "Tournament",
    "compare",
    "evaluate",
    "exploit",
    "from_policy",
    "load",
    "make_vec_env",
    "read_records",
    "register_algorithm",
    "solve",
    "study",
    "tournament",
    "train",
]
