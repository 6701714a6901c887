# Self-play policy iteration, as for champion-1. For another game: game=tablanette players=3
version: 1
method: champion
game: tablic
total_steps: 75_000_000
threads: auto
checkpoint_seconds: 120

validation:
  every: 4_000_000
  deals: 500
