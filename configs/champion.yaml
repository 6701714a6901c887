# The champion's network, belief and critic by self-play, from nothing.
# For another table: game=tablanette players=3
version: 2
method: policy_iteration
game: tablic
total_steps: 75_000_000
threads: auto
checkpoint_seconds: 120

env:
  opponent: self
  previews: false
  lookahead: true

network:
  kind: champion

policy_iteration:
  envs: 1024
  learn_belief: true

validation:
  every: 4_000_000
  deals: 500
