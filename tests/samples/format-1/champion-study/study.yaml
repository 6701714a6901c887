# Written by the study in this folder, with every setting spelled out.
version: 1
name: s
base:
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
  total_steps: 128
  total_moves: null
  total_deals: null
  init: null
  threads: 1
  device: cpu
  checkpoint_seconds: 20.0
  env:
    opponent: champion-net
    partner: null
    seat: random
    episode: deal
    previews: true
    reward: margin
    reward_scale: null
  network:
    kind: scorer
    width: 4
    layers: 2
    action_width: 4
    options: {}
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
  pool:
    size: 8
    every: 1000000
    draw: uniform
    deals: 200
  validation:
    every: 250000
    deals: 2
    opponent: champion-net
base_name: base
variants: {}
seeds:
- 0
evaluation:
  opponents:
  - champion-net
  deals: 4
  cross_deals: 1000
  seed: 0
