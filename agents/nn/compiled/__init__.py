"""The networks' layers as compiled kernels, which are faster than torch at these sizes."""

COMPILED_AS = "the networks"
