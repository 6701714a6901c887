"""Policy and value networks: their inputs, their torch definitions and their model files."""
