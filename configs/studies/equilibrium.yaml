# Which self-play method comes nearest to an equilibrium? Exact exploitability against CPU time.
# All four learners have the same network and observation, and sample from averaged weights.
version: 1
base:
  game: tablic-small
  sample: true
  average: 0.3
  env: {opponent: self, history: true}
  validation: {every: 100_000}
base_name: PPO, as in quick

variants:
  MMD:
    method: mmd
    critic.all_seeing: true
    ppo:
      {envs: 1024, n_steps: 8, batch_size: 2048, n_epochs: 1, optimizer: soap, gae_lambda: 0.9,
       learning_rate: 5e-3, final_learning_rate: 1e-3, ent_coef: 0.25, final_ent_coef: 0.1}
  policy iteration:
    method: policy_iteration
    policy_iteration:
      {envs: 1024, batch_deals: 64, learning_rate: 4e-3, td_lambda: 1, temperature: 0.4,
       final_temperature: 0.2, alternative_temperature: 1, kl_coef: 0.3}
  DMC:
    method: dmc

baselines:
  PSRO: {config: psro, rounds: 7, total_steps: 400_000, validation.every: 100_000}
  CFR: {config: cfr}

seeds: 3
budget:
  steps: 2_500_000

evaluation:
  opponents: [counter]
  cross_deals: 0
