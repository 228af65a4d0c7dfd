# Table 1 of the CTRL study, with a smaller learner. The last two arms are this package's own pipeline.
seeds: 30
configs: [cartpole_sd/study]
baseline: log alone
arms:
  random policy: {configs: [agents/d3qn], random_policy: true}
  Rainbow:
    configs: [agents/rainbow]
    settings: {trainer.max_steps: 2000, model.hidden_sizes: [32, 32], model.discount: 0.9}
  log alone: {configs: [cartpole_sd/log_alone]}
  f = 0.02: {configs: &paper [cartpole_sd/log_alone, paper/counterfactuals], settings: {data.fixed_set.fraction: 0.02}, seeds: 10}
  f = 0.05: {configs: *paper, settings: {data.fixed_set.fraction: 0.05}, seeds: 10}
  f = 0.10: {configs: *paper, settings: {data.fixed_set.fraction: 0.1}, seeds: 10}
  f = 0.25: {configs: *paper, settings: {data.fixed_set.fraction: 0.25}, seeds: 10}
  f = 0.50: {configs: *paper, settings: {data.fixed_set.fraction: 0.5}, seeds: 10}
  default BiCoGAN: {configs: [log/discrete_quick], settings: {data.scm: cfrl_lightning.scm.BiCoGAN, trainer.max_steps: 3000}}
  default flow: {configs: [log/discrete_quick]}
published:
  Rainbow: {return/clean: 37.20}
  log alone: {return/clean: 33.14, return/noisy: 17.99}
  f = 0.02: {return/clean: 37.77, return/noisy: 17.15}
  f = 0.05: {return/clean: 34.25, return/noisy: 17.82}
  f = 0.10: {return/clean: 35.60, return/noisy: 17.73}
  f = 0.25: {return/clean: 33.87, return/noisy: 18.37}
  f = 0.50: {return/clean: 44.66, return/noisy: 18.47}
