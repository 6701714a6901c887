"""Measures agents against each other on mirrored deals."""
