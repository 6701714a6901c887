"""The figures of any result."""
