# A recurrent policy by self-play PPO. With env.episode=match, its memory lasts through a match.
# For its stateless twin: network.kind=scorer
version: 2
game: tablic
total_steps: 6_000_000
threads: auto

env:
  opponent: self

network:
  kind: recurrent

ppo:
  envs: 128
  n_steps: 64  # no gradient flows further back than this
  batch_size: 1024
  n_epochs: 2
  learning_rate: 2.5e-3
  gae_lambda: 0.6
  ent_coef: 0.01

pool:
  every: 2_000_000

validation:
  every: 500_000
  deals: 1000
