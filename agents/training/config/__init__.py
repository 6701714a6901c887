"""A run's settings: their schema, overrides, and the agents that they name."""
