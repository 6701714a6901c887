"""Xeri: the table is one pile, which its top card's rank takes, and so does a jack."""
