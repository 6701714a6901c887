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
total_steps: 2304
total_moves: null
total_deals: null
init: null
seed: 0
threads: 1
checkpoint_seconds: 120.0
widths:
  state: 64
  move: 64
  deep: 64
  belief: 64
  value: 64
practice:
  deals: 16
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
  mimic_share: 0.7
validation:
  every: 4000000
  deals: 2
  opponent: counter
