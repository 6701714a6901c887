# The champion for Scopa, 3 players
version: 1
method: policy_iteration
game: scopa
players: 3
init: agents/players/shipped/champion-2/scopa-2.safetensors
total_steps: 4_000_000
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
  learning_rate: 1e-3
  weight_decay: 0.05
  temperature: 0.2
  final_temperature: 0.1
  td_lambda: 0.8

validation:
  every: 1_000_000
  deals: 500
