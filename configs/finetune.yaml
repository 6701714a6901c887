# PPO from a trained model, such as a clone: python train.py finetune init=RUN
# The critic learns first, under a fixed policy. A KL term then holds the policy near that model.
version: 2
game: tablic
total_steps: 2_000_000
threads: auto

env:
  opponent: self

critic:
  all_seeing: true

ppo:
  envs: 512
  n_steps: 32
  batch_size: 2048
  n_epochs: 1
  optimizer: soap
  learning_rate: 3e-4
  critic_warmup_steps: 300_000
  warmup_steps: 50_000
  anchor_coef: 0.1
  gae_lambda: 0.85
  ent_coef: 0

validation:
  every: 500_000
  deals: 1000
