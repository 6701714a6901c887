version: 1
method: clone
game: tablanette
players: 2
rules:
  last_tabla: null
  must_capture: null
  two_of_clubs: null
  leftovers: null
  target: null
  show_bottom: null
  batch: null
total_steps: 700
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
  previews: false
  lookahead: false
  history: false
  belief: null
  reward: margin
  reward_scale: null
network:
  kind: scorer
  width: 4
  layers: 1
  action_width: 4
  options: {}
  temperature: 1.0
teacher: null
records: /tmp/records.jsonl
clone:
  batch_size: 1024
  optimizer: adam
  learning_rate: 0.002
  weight_decay: 0.02
  max_grad_norm: 1.0
  deals: 4000
  endings: 0
  deals_per_update: 2
  steps_per_update: 16384
  temperature: 0.0
  vf_coef: 0.5
  player: null
