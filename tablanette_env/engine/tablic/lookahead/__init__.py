"""Features that look two moves ahead: the `lookahead` observation, and the champion's inputs."""
