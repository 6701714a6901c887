"""The champion's inner loops. Training and play share them, so both see the same inputs."""
