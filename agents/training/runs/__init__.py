"""A run's folder: its checkpoint, logs and curves."""
