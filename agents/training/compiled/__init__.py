"""The algorithms' inner loops, compiled like the engine."""
