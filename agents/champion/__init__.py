"""The champion: its networks, how they are trained, and the search that plays with them."""
