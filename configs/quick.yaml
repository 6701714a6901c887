version: 1
total_steps: 2_000_000
threads: 1
validation:
  every: 500_000
  deals: 3000
