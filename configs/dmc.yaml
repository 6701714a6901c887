# Deep Monte Carlo in self-play, from nothing. For another game: game=tablanette players=3
version: 2
method: dmc
game: tablic
total_steps: 5_000_000
threads: auto

env:
  opponent: self
  previews: false
  lookahead: true

network:
  kind: champion
  temperature: 0.02  # turns Q-values into logits, for sample=true and for PPO

validation:
  every: 500_000
  deals: 1000
