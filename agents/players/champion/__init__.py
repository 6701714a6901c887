"""The champion in play: its networks, and the search that they guide."""
