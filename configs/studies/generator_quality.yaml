# The generators of Figure 1c of the CTRL study, which does not define them. Here weak has a tenth of the
# published training and medium a third.
seeds: 10
configs: [cartpole_sd/study]
baseline: log alone
metrics: [return/clean, return/noisy, audit/counterfactual_error]
arms:
  random policy: {configs: [agents/d3qn], random_policy: true}
  log alone: {configs: [cartpole_sd/log_alone]}
  weak: {configs: &paper [cartpole_sd/log_alone, paper/counterfactuals], settings: {data.scm.pretrain_steps: 115, data.scm_steps: 500}}
  medium: {configs: *paper, settings: {data.scm.pretrain_steps: 380, data.scm_steps: 1650}}
  strong: {configs: *paper}
published:
  weak: {return/clean: 31.01}
  medium: {return/clean: 34.52}
  strong: {return/clean: 41.68}
