"""A table to play at, in the browser and the terminal, with advice and reviews.

The `tablanette-play` command is the public interface; the modules are not.
"""
