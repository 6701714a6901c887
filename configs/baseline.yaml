# A plain MLP on the cards alone: it gets no hand-built lookahead.
version: 2
game: tablic
total_steps: 6_000_000

env:
  opponent: counter
  previews: false

network:
  kind: mlp
  width: 128

ppo:
  envs: 256
  n_steps: 32
  batch_size: 1024
  n_epochs: 2
  learning_rate: 2.5e-3
  gae_lambda: 0.6
  ent_coef: 0.01

validation:
  every: 500_000
  deals: 1000
