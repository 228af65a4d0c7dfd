# The filters of Figure 1c of the CTRL study, on its BiCoGAN and on the default one.
seeds: 10
configs: [cartpole_sd/study]
baseline: log alone
arms:
  random policy: {configs: [agents/d3qn], random_policy: true}
  log alone: {configs: [cartpole_sd/log_alone]}
  paper, raw: {configs: &paper [cartpole_sd/log_alone, paper/counterfactuals], settings: {data.fixed_set.fraction: 1}}
  paper, no terminal rows: {configs: *paper, settings: {data.fixed_set.fraction: 1, data.fixed_set.drop_terminal: true}}
  paper, subsampled: {configs: *paper, settings: {data.fixed_set.fraction: 0.25}}
  paper, within limits:
    configs: *paper
    settings: {data.fixed_set.fraction: 1, data.fixed_set.keep_within: &limits {obs_0: 2, obs_2: 0.2}}
  default, raw: {configs: &default [cartpole_sd/log_alone, cartpole_sd/fixed_set]}
  default, no terminal rows: {configs: *default, settings: {data.fixed_set.drop_terminal: true}}
  default, subsampled: {configs: *default, settings: {data.fixed_set.fraction: 0.25}}
  default, within limits: {configs: *default, settings: {data.fixed_set.keep_within: *limits}}
published:
  paper, raw: {return/clean: 55.80}
