# A plain MLP on the cards alone, by policy iteration. Neither it nor its critic gets a hand-built feature.
version: 2
method: policy_iteration
game: tablic
total_steps: 10_000_000
threads: auto
checkpoint_seconds: 120

env:
  opponent: counter
  previews: false

network:
  kind: mlp
  width: 256
  layers: 3
  temperature: 0.1

policy_iteration:
  alternative_temperature: 0.3
  horizon: 2

validation:
  every: 1_000_000
  deals: 1000
