"""Confidence intervals, ratings and a sequential test."""
