"""The `train.py` and `evaluate.py` commands."""
