"""Policy iteration with paired rollouts: for the trainer and for SB3, in two backends."""
