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
from .learning.envs import make_vec_env
from .learning.runs import Run, train
from .loading import load
from .policy import from_policy
from .search.endgame import solve

__all__ = [
    "AgentError",
    "Comparison",
    "Evaluation",
    "Record",
    "Result",
    "Run",
    "Tournament",
    "compare",
    "evaluate",
    "from_policy",
    "load",
    "make_vec_env",
    "read_records",
    "solve",
    "tournament",
    "train",
]
