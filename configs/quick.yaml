# Masked PPO against counter. For another game: game=tablanette players=3
version: 2
game: tablic
total_steps: 3_000_000
threads: auto

env:
  opponent: counter

network:
  kind: scorer
  width: 128
  action_width: 64

ppo:
  envs: 256
  n_steps: 32
  batch_size: 1024
  n_epochs: 2
  learning_rate: 2.5e-3
  gae_lambda: 0.6
  ent_coef: 0.01

validation:
  every: 250_000
  deals: 1000
