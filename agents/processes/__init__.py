"""The one pool of worker processes, for tournaments, studies, data sets and compiling."""
