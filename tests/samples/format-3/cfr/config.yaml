version: 2
method: cfr
game: tablic-tiny
players: 2
rules:
  last_tabla: null
  must_capture: null
  two_of_clubs: null
  leftovers: null
  target: null
  show_bottom: null
  batch: null
  pack: null
  opening: null
  batches: null
total_steps: 25
total_moves: null
total_deals: null
init: null
seed: 0
threads: 1
device: cpu
checkpoint_seconds: 20.0
validation:
  every: 50
  deals: 1000
  opponent: counter
  others: []
  objective: auto
keep:
  every: null
  last: null
log_formats: []
cfr:
  iterations: 25
