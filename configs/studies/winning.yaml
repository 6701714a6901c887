# Does training to win win more matches than training for the margin? By policy iteration.
version: 1
base:
  method: policy_iteration
  env: {opponent: self}
  network: {width: 64, action_width: 64}
  policy_iteration: {learning_rate: 5e-3, alternative_temperature: 0.3, horizon: 2, td_lambda: 0.6}
  validation: {every: 500_000, deals: 100}
base_name: the margin

variants:
  winning deals: {env.reward: win}
  winning matches: {env.reward: win, env.episode: match}

seeds: 3
budget:
  steps: 1_200_000

evaluation:
  objective: match_wins
  opponents: [counter]
  deals: 1000
  cross_deals: 1000
