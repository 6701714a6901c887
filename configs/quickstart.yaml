# The best recipe for a very short run: `strong`, with narrower layers and larger steps.
# For another table: game=tablanette players=3
version: 2
method: policy_iteration
game: tablic
total_steps: 800_000
threads: auto

env:
  opponent: self
  previews: false
  lookahead: true

network:
  kind: champion
  temperature: 0.1
  options: {state: 64, move: 128, belief: 64, value: 128}

policy_iteration:
  envs: 256
  learn_belief: true
  learning_rate: 1e-2
  warm_up: 10
  weight_decay: 0.1
  alternative_temperature: 0.3
  horizon: 2
  td_lambda: 0.6
  endings: 1

validation:
  every: 200_000
  deals: 300
