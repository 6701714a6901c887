"""Trains a player that loves sweeps: python examples/own_reward.py [STEPS]"""

import sys

import numpy as np

import agents
import tablanette_env as te


def sweeps_first(events: te.Events) -> np.ndarray:
    """Arrays have a row for each game, and the learner's side is column 0."""
    margin = events.points[:, 0] - events.points[:, 1]
    return margin / 5 + events.sweeps[:, 0]


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 500_000
run = agents.train("quick", {"env.reward": sweeps_first, "total_steps": steps})
print(agents.evaluate(run, "counter", deals=500))
