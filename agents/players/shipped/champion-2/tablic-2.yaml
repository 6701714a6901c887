# The champion for Tablić, 2 players
version: 1
method: policy_iteration
game: tablic
players: 2
init: champion-1-net
total_steps: 50_000_000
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
  learning_rate: 2e-3
  temperature: 0.15
  final_temperature: 0.12
  horizon: 4
  td_lambda: 0.8
  endings: 2
  solver: true

validation:
  every: 10_000_000
  deals: 100
