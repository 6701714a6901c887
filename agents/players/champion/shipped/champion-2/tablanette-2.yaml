# The champion for Tablanette, 2 players
version: 1
method: policy_iteration
game: tablanette
players: 2
init: champion-1-net
total_steps: 10_000_000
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
  batch_deals: 64
  learning_rate: 2.5e-3
  weight_decay: 0.08
  temperature: 0.22
  final_temperature: 0.13
  alternative_temperature: 0.4
  horizon: 5
  td_lambda: 0.75
  endings: 1
  solver_cards: 7

validation:
  every: 10_000_000
  deals: 500
