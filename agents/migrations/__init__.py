"""Converts what earlier releases stored, as it is read. No other code knows of them."""
