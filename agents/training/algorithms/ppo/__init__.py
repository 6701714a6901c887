"""PPO with action masks: the algorithm, its update in two backends, and its pool of opponents."""
