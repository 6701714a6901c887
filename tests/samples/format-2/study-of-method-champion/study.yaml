# Written by the study in this folder, with every setting spelled out.
version: 1
name: study
base:
  version: 1
  method: champion
  game: tablic
  players: 2
  rules:
    last_tabla: null
    must_capture: null
    two_of_clubs: null
    leftovers: null
    target: null
    show_bottom: null
    batch: null
  total_steps: 1000000
  total_moves: null
  total_deals: 16
  init: null
  champion_generation: 2
  threads: 1
  device: cpu
  checkpoint_seconds: 120.0
  validation:
    every: 4000000
    deals: 2
    opponent: counter
    others: []
  keep:
    every: null
    last: null
  log_formats: []
  widths:
    state: 64
    move: 64
    deep: 64
    belief: 64
    value: 64
  practice:
    deals: 16
    learning_rate: 0.003
    weight_decay: 0.02
    temperature: 0.15
    final_temperature: 0.08
    reach: 0.5
    least_chance: 0.02
    belief: true
    critic_after: 3
    trace: 0.8
    pool_share: 0.0
    opponent: self
    mimic_share: 0.0
base_name: base
variants: {}
seeds:
- 0
evaluation:
  opponents:
  - champion-net
  deals: 4
  cross_deals: 0
  seed: 0
