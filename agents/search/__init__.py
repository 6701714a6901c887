"""Looking ahead: the search loop, its samplers and evaluators, the exact solver, and ISMCTS."""
