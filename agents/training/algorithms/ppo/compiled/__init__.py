"""PPO's inner loops, compiled like the engine."""

COMPILED_AS = "the trainer"
