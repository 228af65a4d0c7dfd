# How well each model fits CartPole-SD. These runs are those of the other studies, so they cost nothing after them.
seeds: 10
configs: [cartpole_sd/study]
metrics:
  - audit/counterfactual_error
  - audit/prediction_error
  - audit/consistency_error
  - audit/nll
  - audit/noise_dependence
  - audit/termination_f1
arms:
  flow: {configs: [log/discrete_quick]}
  BiCoGAN: {configs: [cartpole_sd/log_alone, cartpole_sd/fixed_set]}
  paper BiCoGAN: {configs: [cartpole_sd/log_alone, paper/counterfactuals]}
  Base-S: {configs: [log/discrete_quick], settings: {data.scm: cfrl_lightning.scm.BaseS, trainer.max_steps: 3000}}
