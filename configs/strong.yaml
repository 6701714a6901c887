# The champion's network by self-play policy iteration.
# For another table: game=tablanette players=3
version: 2
method: policy_iteration
game: tablic
total_steps: 22_000_000
threads: auto
checkpoint_seconds: 120

env:
  opponent: self
  previews: false
  lookahead: true

network:
  kind: champion
  temperature: 0.1
  options: {move: 256, deep: 128}

policy_iteration:
  envs: 1024
  batch_deals: 64
  learn_belief: true
  learning_rate: 5e-3
  weight_decay: 0.1
  temperature: 0.25
  final_temperature: 0.15
  alternative_temperature: 0.35
  horizon: 2
  td_lambda: 0.6
  endings: 3

validation:
  every: 4_000_000
  deals: 1000
