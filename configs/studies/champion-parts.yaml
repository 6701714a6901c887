# What is each part of the champion's training worth? These runs are short and narrow.
version: 1
name: champion-parts
base: champion
base_name: champion
settings:
  network.options: {move: 128, value: 128}
  policy_iteration.batch_deals: 16
  validation.deals: 20
variants:
  rollouts to the batch's end: {policy_iteration.horizon: 24}
  no belief: {policy_iteration.learn_belief: false}
seeds: 3
budget: {moves: 600_000}
evaluation:
  deals: 1000
  cross_deals: 500
