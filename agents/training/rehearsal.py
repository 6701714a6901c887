"""A moment of a run's later work, with none of the user's code, which compiles its kernels."""

import functools

from tablanette_env import Rules

from ..arena.evaluation import evaluate
from ..processes.compiling_ahead import Rehearsal
from .algorithms.policy_iteration.algorithm import PolicyIterationConfig
from .config.run_config import RunConfig


def rehearsal_of(config: RunConfig) -> Rehearsal | None:
    """None if the run has no core to spare."""
    if config.thread_count == 1:
        return None
    is_compiled = isinstance(config, PolicyIterationConfig) and config.network.kind == "champion"
    return functools.partial(_rehearse, config.full_rules, is_compiled)


def _rehearse(rules: Rules, is_compiled_policy_iteration: bool) -> None:
    if is_compiled_policy_iteration:
        from .algorithms.policy_iteration.shards import rehearse

        rehearse(rules)
    evaluate("greedy", "counter", rules=rules, deals=1, decks="validation")
