version: 1
method: ppo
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
total_steps: 64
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
  lookahead: true
  history: false
  belief: champion-1-net
  reward: margin
  reward_scale: null
network:
  kind: scorer
  width: 4
  layers: 2
  action_width: 4
  options: {}
  temperature: 1.0
critic:
  all_seeing: false
  width: 64
ppo:
  envs: 4
  n_steps: 16
  batch_size: 64
  n_epochs: 2
  learning_rate: 0.0025
  final_learning_rate: 0.0
  gamma: 1.0
  gae_lambda: 0.6
  clip_range: 0.2
  ent_coef: 0.01
  final_ent_coef: null
  schedule: linear
  vf_coef: 0.5
  max_grad_norm: 0.5
  target_kl: null
  optimizer: adam
  weight_decay: 0.0
  warmup_steps: 0
  critic_warmup_steps: 0
  anchor_coef: 0.0
  stagger: true
pool:
  size: 8
  every: 1000000
  draw: uniform
  deals: 200
