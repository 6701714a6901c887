version: 2
method: mmd
game: tablic
total_steps: 1_500_000
threads: auto

env:
  opponent: self
  history: true

network:
  kind: scorer
  width: 128
  action_width: 64

critic:
  all_seeing: true

ppo:
  envs: 1024
  n_steps: 8
  batch_size: 2048
  n_epochs: 1
  optimizer: soap
  learning_rate: 3e-3
  gae_lambda: 0.9
  ent_coef: 0.15
  final_ent_coef: 0.1

pool:
  every: 100_000_000
  deals: 2
