# Does a memory help? The recurrent scorer against its stateless twin, at equal steps.
# Over whole matches against a mix, where MIX is {greedy: 1, counter: 1, no-sweep: 1}:
#   env.episode=match "env.opponent=MIX" "evaluation.opponents=['MIX']"
#   evaluation.objective=match_wins evaluation.deals=1000 evaluation.cross_deals=0
version: 1
base: recurrent
base_name: recurrent
settings: {validation.every: 1_000_000, validation.deals: 300}

variants:
  stateless: {network.kind: scorer}

seeds: 3
budget:
  steps: 2_000_000

evaluation:
  opponents: [counter]
  deals: 4000
  cross_deals: 4000
