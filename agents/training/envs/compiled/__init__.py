"""Advantages, compiled like the engine."""

COMPILED_AS = "the trainer"
