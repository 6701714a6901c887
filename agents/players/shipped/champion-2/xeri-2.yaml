# The champion for Xeri, 2 players
version: 1
method: policy_iteration
game: xeri
players: 2
total_steps: 5_000_000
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
  envs: 512
  batch_deals: 32
  learning_rate: 3e-3
  weight_decay: 0.05
  temperature: 0.2
  final_temperature: 0.1
  td_lambda: 0.8

validation:
  every: 2_000_000
  deals: 500
