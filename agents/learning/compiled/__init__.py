"""The trainer's inner loops, compiled like the engine."""
