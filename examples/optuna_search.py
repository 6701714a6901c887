"""Tunes hyperparameters, and prunes poor runs: python examples/optuna_search.py [STEPS [TRIALS]]

It needs `pip install optuna`. Trials are judged on validation decks, and only the winner is tested.
"""

import sys
import tempfile
from pathlib import Path

import optuna

import agents

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 400_000
TRIALS = int(sys.argv[2]) if len(sys.argv) > 2 else 20
Path("runs").mkdir(exist_ok=True)
FOLDER = Path(tempfile.mkdtemp(prefix="optuna-", dir="runs"))


def objective(trial: optuna.Trial) -> float:
    settings = {
        "total_steps": STEPS,
        "validation.every": STEPS // 4,
        "ppo.learning_rate": trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        "ppo.ent_coef": trial.suggest_float("ent_coef", 1e-3, 0.1, log=True),
        "ppo.gae_lambda": trial.suggest_float("gae_lambda", 0.3, 1),
    }

    def is_hopeless(steps: int, margin: float) -> bool:
        trial.report(margin, steps)
        return trial.should_prune()

    out = FOLDER / str(trial.number)
    run = agents.train("quick", settings, out=out, stop_when=is_hopeless, progress=False)
    if not run.finished:
        raise optuna.TrialPruned
    return run.margin


pruner = optuna.pruners.MedianPruner(n_startup_trials=min(4, TRIALS // 2))
sampler = optuna.samplers.TPESampler(seed=0)
search = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
search.optimize(objective, n_trials=TRIALS)
print(search.best_params)
print(agents.evaluate(FOLDER / str(search.best_trial.number), "counter"))
