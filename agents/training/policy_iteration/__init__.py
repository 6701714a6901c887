"""Policy iteration with paired rollouts as an SB3 algorithm, and its two backends."""
