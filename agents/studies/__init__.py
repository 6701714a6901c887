"""Studies: many training runs from one file, and a verdict with the seed as its unit."""
