# Behaviour cloning, by default of search. For another agent: teacher=AGENT. From a file: records=FILE
version: 2
method: clone
game: tablic
total_steps: 3_000_000
threads: auto

env:
  opponent: self  # the teacher plays every seat
  previews: false
  lookahead: true

network:
  kind: champion

clone:
  deals: 2048
  endings: 6  # for a teacher or a table with no solver: clone.endings=0, and more deals
  temperature: 0.2
  deals_per_update: 64
  learning_rate: 4e-3
  weight_decay: 0.6
  vf_coef: 0.1

validation:
  every: 500_000
  deals: 1000
