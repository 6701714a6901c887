"""Exact answers in a short game: its tree, any agent's strategy, best responses and CFR."""
