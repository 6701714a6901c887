"""The champion's kernels. Training and play share them, so both see the same inputs."""

COMPILED_AS = "the champion"
