"""Data sets of an agent's play, for `agents.collect` and behaviour cloning."""
