"""Players for Tablić and Tablanette: load them, train them and measure them.

The names in `__all__` are the public interface; the modules are not. Torch is imported only when
a network is used.
"""

from .arena.evaluation import evaluate
from .arena.results import Evaluation, Result
from .learning.envs import make_vec_env
from .learning.runs import Run, train
from .loading import load
from .policy import from_policy

__all__ = [
    "Evaluation",
    "Result",
    "Run",
    "evaluate",
    "from_policy",
    "load",
    "make_vec_env",
    "train",
]
