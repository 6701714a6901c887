"""Trains a stock MaskablePPO, and measures it: python examples/stock_sb3.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO

import agents

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000
envs = agents.make_vec_env("Tablic-v0", 64, seed=0, opponent="greedy", previews=False)
model = MaskablePPO("MultiInputPolicy", envs, n_steps=32, batch_size=512, n_epochs=2, seed=0)
model.learn(steps).save("stock.zip")
print(agents.evaluate(model, ["random", "greedy"], deals=200))
