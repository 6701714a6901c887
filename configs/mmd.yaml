# Magnetic mirror descent in self-play: a policy that is sampled from, and is hard to exploit.
# To see that exactly: game=tablic-small
version: 2
method: mmd
game: tablic
total_steps: 20_000_000
threads: auto
sample: true
average: 0.3

env:
  opponent: self
  history: true  # without it, a network cannot tell who played which card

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
  learning_rate: 5e-3
  final_learning_rate: 1e-4
  gae_lambda: 0.9
  ent_coef: 0.25
  final_ent_coef: 0.1

mmd:
  kl_coef: 0.1

pool:
  every: 2_000_000

validation:
  every: 1_000_000
