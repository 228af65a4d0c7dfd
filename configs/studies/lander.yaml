# The recommended pipeline, unchanged, on 250 episodes of random play.
seeds: 10
baseline: log alone
settings:
  data.random_play: {env: LunarLander-v3}
  rollouts.envs: {lander: LunarLander-v3}
  rollouts.episodes: 50
  trainer.val_check_interval: 1000000
  audit.pictures: false
  estimate.enabled: false
arms:
  counterfactuals: {configs: [log/discrete]}
  random policy: {configs: [agents/d3qn], random_policy: true}
  log alone: {configs: [agents/d3qn]}
