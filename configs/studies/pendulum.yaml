# The recommended pipeline, unchanged, on ten episodes of random play.
seeds: [10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
baseline: TD3+BC
settings:
  data.random_play: {env: Pendulum-v1, episodes: 10}
  rollouts.envs: {pendulum: Pendulum-v1}
  trainer.val_check_interval: 1000000
  audit.pictures: false
arms:
  counterfactuals: {configs: [log/continuous], settings: {audit.oracle: Pendulum-v1}}
  random policy: {configs: [agents/td3_bc], random_policy: true}
  TD3+BC: {configs: [agents/td3_bc]}
