# What is each part of the champion's training worth? These runs are short and narrow.
version: 1
name: champion-parts
base: champion
base_name: champion
settings:
  widths.move: 128
  widths.value: 128
  practice.deals: 16
  practice.mimic_share: 0
  validation.deals: 20
variants:
  with a pool: {practice.pool_share: 0.3}
  no critic: {practice.critic_after: null}
  no belief: {practice.belief: false}
seeds: 3
budget: {moves: 600_000}
evaluation:
  deals: 1000
  cross_deals: 500
