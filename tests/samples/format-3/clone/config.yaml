version: 1
method: clone
game: tablic
players: 2
rules:
  last_tabla: null
  must_capture: null
  two_of_clubs: null
  leftovers: null
  target: null
  show_bottom: null
  batch: null
total_steps: 1
total_moves: null
total_deals: null
init: null
champion_generation: 2
seed: 0
threads: 1
device: cpu
checkpoint_seconds: 20.0
validation:
  every: 250000
  deals: 2
  opponent: counter
  others: []
keep:
  every: null
  last: null
log_formats: []
env:
  opponent: counter
  partner: null
  seat: random
  episode: deal
  previews: true
  lookahead: false
  history: false
  belief: null
  reward: margin
  reward_scale: null
network:
  kind: own_networks:Plain
  width: 128
  layers: 2
  action_width: 64
  options: {}
  temperature: 1.0
teacher: greedy
records: null
clone:
  batch_size: 1024
  optimizer: adam
  learning_rate: 0.002
  weight_decay: 0.02
  max_grad_norm: 1.0
  deals: 2
  endings: 0
  deals_per_update: 128
  steps_per_update: 16384
  temperature: 0.0
  vf_coef: 0.5
  player: null
