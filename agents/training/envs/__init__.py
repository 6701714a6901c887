"""The environments that algorithms train in, and the buffer of their rollouts."""
