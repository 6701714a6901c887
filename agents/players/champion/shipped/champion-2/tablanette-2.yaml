# The champion for Tablanette, 2 players
version: 1
method: policy_iteration
game: tablanette
players: 2
init: champion-1-net
total_steps: 20_000_000
threads: auto
device: auto
checkpoint_seconds: 300

env:
  opponent: self
  previews: false
  lookahead: true

network:
  kind: champion
  temperature: 0.1
  options: {ending: 256, ending_blocks: 3}

policy_iteration:
  envs: 3840
  batch_deals: 96
  learn_belief: true
  learning_rate: 1e-3
  weight_decay: 0.1
  temperature: 0.2
  final_temperature: 0.12
  alternative_temperature: 0.4
  horizon: 3
  td_lambda: 0.8
  solver: true
  ending_buffer_size: 10_000_000
  ending_batch_size: 4096
  ending_learning_rate: 2.5e-3

validation:
  every: 10_000_000
  deals: 100
