"""Players that look ahead: an exact solver, determinized search, and information-set MCTS."""
