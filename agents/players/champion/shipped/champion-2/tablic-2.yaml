# The champion for Tablić, 2 players
version: 1
method: policy_iteration
game: tablic
players: 2
init: champion-1-net
total_steps: 55_000_000
threads: auto
checkpoint_seconds: 120

env:
  opponent: self
  previews: false
  lookahead: true

network:
  kind: champion
  temperature: 0.1
  options: {ending: 1}

policy_iteration:
  envs: 1024
  learn_belief: true
  batch_deals: 128
  learning_rate: 2e-3
  weight_decay: 0.05
  temperature: 0.18
  final_temperature: 0.12
  alternative_temperature: 0.45
  horizon: 5
  td_lambda: 0.8
  endings: 2
  solver_cards: 7

validation:
  every: 10_000_000
  deals: 500
