# Solves a short game by counterfactual regret minimization. A step is an iteration.
# For another: game=tablic-medium
version: 2
method: cfr
game: tablic-small
total_steps: 300

validation:
  every: 50
