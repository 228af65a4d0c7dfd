# The recommended pipeline, unchanged, against the best D3QN+CQL found for the log alone.
seeds: 10
configs: [cartpole_sd/study]
baseline: log alone
conditions:
  25 episodes: {data.random_play.episodes: 25}
  250 episodes: {data.random_play.episodes: 250}
arms:
  random policy: {configs: [agents/d3qn], random_policy: true}
  log alone:
    configs: [cartpole_sd/log_alone]
    conditions:
      25 episodes: {trainer.max_steps: 2000, model.conservatism: 1, model.discount: 0.99, model.tau: 0.3, model.huber_delta: 20}
      250 episodes:
  counterfactuals: {configs: [log/discrete]}
