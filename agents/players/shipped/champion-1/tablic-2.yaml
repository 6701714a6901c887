# The second of two runs. The first is: python train.py champion --out runs/champion
version: 1
method: champion
game: tablic
players: 2
rules:
  last_tabla: null
  must_capture: null
  two_of_clubs: null
  leftovers: null
  target: null
total_steps: 62500000
total_moves: null
total_deals: null
init: runs/champion
seed: 1
threads: 1
checkpoint_seconds: 120.0
widths:
  state: 128
  move: 192
  deep: 64
  belief: 128
  value: 192
practice:
  deals: 128
  learning_rate: 0.002
  weight_decay: 0.02
  temperature: 0.15
  final_temperature: 0.12
  reach: 0.5
  least_chance: 0.02
  belief: true
  critic_after: 5
  trace: 0.85
  pool_share: 0.0
  opponent: self
  mimic_share: 0.04
validation:
  every: 10000000
  deals: 500
  opponent: counter
