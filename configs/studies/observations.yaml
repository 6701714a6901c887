# What are the previews worth, and does it take the scorer to use them?
version: 1
base: quick
settings:
  validation.every: 150_000

grid:
  env.previews: [true, false]
  network.kind: [scorer, mlp]

seeds: 3
budget:
  moves: 1_500_000

evaluation:
  opponents: [counter]
  deals: 4000
  cross_deals: 2000
