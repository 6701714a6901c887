# The champion for Tablić, 2 players
version: 1
method: policy_iteration
game: tablic
players: 2
init: champion-1-net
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
  options: {ending: 128, ending_blocks: 2}

policy_iteration:
  envs: 1024
  batch_deals: 16
  learn_belief: true
  learning_rate: 1e-4
  weight_decay: 0.1
  temperature: 0.2
  final_temperature: 0.12
  alternative_temperature: 0.4
  horizon: 3
  td_lambda: 0.8
  solver: true
  endings: 3
  ending_buffer_size: 2_000_000
  ending_batch_size: 1024
  ending_learning_rate: 1.5e-3

validation:
  every: 10_000_000
  deals: 100
