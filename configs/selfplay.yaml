# Self-play from nothing: it learns from every seat, and never meets a bot in training.
# For another game: game=tablanette players=3
version: 2
game: tablic
total_steps: 24_000_000
threads: auto

env:
  opponent: self

network:
  kind: scorer
  width: 192
  action_width: 64

critic:
  all_seeing: true

ppo:
  envs: 1024
  n_steps: 32
  batch_size: 2048
  n_epochs: 2
  learning_rate: 2e-3
  gae_lambda: 0.7
  ent_coef: 0.03
  final_ent_coef: 0.003

pool:
  every: 2_000_000
  deals: 400

validation:
  every: 2_000_000
  deals: 2000
