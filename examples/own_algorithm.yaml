method: own_algorithm:Reinforce
total_steps: 1M
games: 256
env:
  opponent: greedy
validation:
  every: 100k
  opponent: greedy
