# A longer run of two-player Tablić, with a wider network and larger batches than quick.
version: 2
game: tablic
total_steps: 16_000_000
threads: auto

env:
  opponent: counter

network:
  kind: scorer
  width: 192
  action_width: 64

ppo:
  envs: 1024
  n_steps: 32
  batch_size: 2048
  n_epochs: 2
  learning_rate: 2e-3
  gae_lambda: 0.6
  ent_coef: 0.01

validation:
  every: 1_000_000
  deals: 4000
