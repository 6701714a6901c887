"""Shares a test's cases between `make test` and `make test-slow`."""

import pytest


def partly_slow(cases, quick):
    """For `parametrize`: all but the cases at the places in `quick` are marked as slow."""
    marked = list(cases)
    for place in set(range(len(marked))) - set(quick):
        case = marked[place]
        values = case if isinstance(case, tuple) else (case,)
        marked[place] = pytest.param(*values, marks=pytest.mark.slow)
    return marked
