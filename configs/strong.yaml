# The champion's network by self-play policy iteration, in ten minutes on two cores.
# For another table: game=tablanette players=3
version: 1
method: policy_iteration
game: tablic
players: 2
total_steps: 18_000_000
threads: auto
checkpoint_seconds: 120

env:
  opponent: self
  previews: false
  lookahead: true

network:
  kind: champion
  temperature: 0.1

policy_iteration:
  envs: 1024
  batch_deals: 64
  learn_belief: true
  learning_rate: 5e-3
  alternative_temperature: 0.35

validation:
  every: 3_000_000
  deals: 1000
