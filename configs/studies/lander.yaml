# The recommended pipeline, unchanged, on 250 episodes of random play, against the best D3QN+CQL found for the log alone.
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
  log alone:
    configs: [agents/d3qn]
    settings:
      model.hidden_sizes: [128, 128]
      model.layer_norm: true
      model.conservatism: 0.03
      trainer.max_steps: 10000
      model.discount: 0.99
      model.annealing: 0.5
