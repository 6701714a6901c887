# Written by the PSRO run in this folder, with every setting spelled out.
version: 1
rounds: 1
population:
- counter
response:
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
  init: null
  threads: 1
  device: cpu
  checkpoint_seconds: 20.0
  validation:
    every: 256
    deals: 4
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
    kind: scorer
    width: 8
    layers: 2
    action_width: 8
    options: {}
    temperature: 1.0
  critic:
    all_seeing: false
    width: 8
  ppo:
    envs: 8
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
    deals: 4
  total_steps: 512
settings: null
warm_start: true
deals: 10
seed: 0
