"""Scopa and Scopone: 40 cards whose suits matter, and captures of one card or one group."""
