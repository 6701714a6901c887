"""Trains networks with MaskablePPO, and stores them."""
