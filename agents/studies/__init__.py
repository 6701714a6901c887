"""Studies: many training runs from one file, compared with the training seed as the unit."""
