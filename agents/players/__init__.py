"""Everything that plays: heuristics, trained models, search, the champion, and `agents.load`."""
