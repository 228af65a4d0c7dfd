# The recommended pipeline, unchanged, on ten episodes of random play, against the best TD3+BC found for the log alone.
seeds: [20, 21, 22, 23, 24, 25, 26, 27, 28, 29]
baseline: log alone
settings:
  data.random_play: {env: Pendulum-v1, episodes: 10}
  rollouts.envs: {pendulum: Pendulum-v1}
  trainer.val_check_interval: 1000000
  audit.pictures: false
arms:
  counterfactuals: {configs: [log/continuous], settings: {audit.oracle: Pendulum-v1}}
  random policy: {configs: [agents/td3_bc], random_policy: true}
  log alone: {configs: [agents/td3_bc], settings: {trainer.max_steps: 10000, model.alpha: 500, model.discount: 0.95}}
  "log alone, untuned": {configs: [agents/td3_bc]}
