"""Players that look ahead: an exact solver, sampling search, and information-set MCTS."""
