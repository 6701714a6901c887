version: 1
game: tablanette
players: 3
rules:
  last_tabla: null
  must_capture: null
  two_of_clubs: 2
  leftovers: null
  target: null
total_steps: 512
seed: 0
threads: 1
checkpoint_seconds: 20.0
env:
  opponent:
    greedy: 1.0
    counter: 2.0
  partner: null
  seat: random
  episode: deal
  previews: true
  reward: margin
  reward_scale: null
network:
  kind: scorer
  width: 8
  layers: 2
  action_width: 8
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
  vf_coef: 0.5
  max_grad_norm: 0.5
validation:
  every: 256
  deals: 4
  opponent: counter
