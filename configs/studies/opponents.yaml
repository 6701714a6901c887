# Whom should a learner play: itself, its past selves, or fixed bots?
version: 1
base: quick
base_name: self-play
settings:
  env.opponent: self
  pool.every: 250_000
  pool.deals: 100

variants:
  pool:
    env.opponent: {self: 1, pool: 1}
    pool.draw: hard
  fixed bots:
    env.opponent: {greedy: 1, counter: 1}

seeds: 5
budget:
  moves: 3_000_000

evaluation:
  opponents: [counter, greedy, no-sweep]
  deals: 4000
  cross_deals: 4000
