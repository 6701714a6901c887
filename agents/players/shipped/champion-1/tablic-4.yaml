version: 1
method: champion
game: tablic
players: 4
rules:
  last_tabla: null
  must_capture: null
  two_of_clubs: null
  leftovers: null
  target: null
total_steps: 7291666
total_moves: null
total_deals: null
init: null
seed: 0
threads: 1
checkpoint_seconds: 120.0
widths:
  state: 128
  move: 192
  deep: 64
  belief: 128
  value: 192
practice:
  deals: 32
  learning_rate: 0.003
  weight_decay: 0.02
  temperature: 0.15
  final_temperature: 0.08
  reach: 0.5
  least_chance: 0.02
  belief: true
  critic_after: 3
  trace: 0.8
  pool_share: 0.0
  opponent: self
  mimic_share: 0.04
validation:
  every: 2000000
  deals: 300
  opponent: counter
