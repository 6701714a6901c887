# Policy-space response oracles: each round trains a best response to the population's Nash mix.
version: 1
rounds: 4
population: [greedy, counter]

response: exploit
settings:
  total_steps: 2_000_000
  validation.every: 500_000
  validation.deals: 1000
