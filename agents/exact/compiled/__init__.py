"""The kernels that build a short game's tree, and that pass over it."""

COMPILED_AS = "the exact solver"
