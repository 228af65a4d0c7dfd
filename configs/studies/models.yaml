# Each model with each noise mode. One step from logged states, with every action backed up, isolates the
# noise's part. The last arms add the default model rollouts.
seeds: 10
configs: [cartpole_sd/study]
baseline: log alone
arms:
  random policy: {configs: [agents/d3qn], random_policy: true}
  log alone: {configs: [cartpole_sd/log_alone]}
  state noise: {configs: [cartpole_sd/log_alone], settings: {data: cfrl_lightning.datamodules.StateNoiseDataModule}}
  oracle, factual:
    configs: [log/discrete_quick]
    settings: &oracle
      <<: &step {trainer.max_steps: 3000, data.horizon: 0}
      data.scm: {class_path: cfrl_lightning.scm.Oracle, init_args: {env: CartPoleSD-v0}}
      data.noise: factual
  oracle, shared: {configs: [log/discrete_quick], settings: {<<: *oracle, data.noise: shared}}
  oracle, independent: {configs: [log/discrete_quick], settings: {<<: *oracle, data.noise: independent}}
  oracle, none: {configs: [log/discrete_quick], settings: {<<: *oracle, data.noise: none}}
  flow, factual:
    configs: [log/discrete_quick]
    settings: &flow
      <<: *step
      data.scm: cfrl_lightning.scm.Flow
      data.noise: factual
  flow, shared: {configs: [log/discrete_quick], settings: {<<: *flow, data.noise: shared}}
  flow, independent: {configs: [log/discrete_quick], settings: {<<: *flow, data.noise: independent}}
  flow, none: {configs: [log/discrete_quick], settings: {<<: *flow, data.noise: none}}
  BiCoGAN, factual:
    configs: [log/discrete_quick]
    settings: &bicogan
      <<: *step
      data.scm: cfrl_lightning.scm.BiCoGAN
      data.noise: factual
  BiCoGAN, shared: {configs: [log/discrete_quick], settings: {<<: *bicogan, data.noise: shared}}
  BiCoGAN, independent: {configs: [log/discrete_quick], settings: {<<: *bicogan, data.noise: independent}}
  BiCoGAN, none: {configs: [log/discrete_quick], settings: {<<: *bicogan, data.noise: none}}
  Base-S, shared:
    configs: [log/discrete_quick]
    settings: &base_s
      <<: *step
      data.scm: cfrl_lightning.scm.BaseS
      data.noise: shared
  Base-S, independent: {configs: [log/discrete_quick], settings: {<<: *base_s, data.noise: independent}}
  Base-S, none: {configs: [log/discrete_quick], settings: {<<: *base_s, data.noise: none}}
  oracle, shared, rollouts: {configs: [log/discrete_quick], settings: {<<: *oracle, data.noise: shared, data.horizon: 20}}
  flow, shared, rollouts: {configs: [log/discrete_quick], settings: {<<: *flow, data.noise: shared, data.horizon: 20}}
  BiCoGAN, shared, rollouts: {configs: [log/discrete_quick], settings: {<<: *bicogan, data.noise: shared, data.horizon: 20}}
  Base-S, shared, rollouts: {configs: [log/discrete_quick], settings: {<<: *base_s, data.noise: shared, data.horizon: 20}}
published:
  log alone: {return/clean: 33.14, return/noisy: 17.99}
