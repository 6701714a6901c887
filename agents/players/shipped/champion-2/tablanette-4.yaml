# The champion for Tablanette, 4 players
version: 1
method: policy_iteration
game: tablanette
players: 4
total_steps: 8_000_000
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
  learning_rate: 4e-3
  weight_decay: 0.05
  temperature: 0.2
  final_temperature: 0.12
  alternative_temperature: 0.4
  horizon: 3
  td_lambda: 0.7

validation:
  every: 10_000_000
  deals: 100
