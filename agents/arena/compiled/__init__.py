"""The arena's compiled code. It calls only the engine."""
