# The CTRL study's Table 2: on LunarLander, keep only each logged step's counterfactual with the highest Bellman score.
seeds: 10
baseline: log alone
configs: [agents/d3qn]
settings:
  rollouts.envs: {lander: LunarLander-v3}
  rollouts.episodes: 20
  trainer.val_check_interval: 1000000
  audit.pictures: false
  data.random_play: {env: LunarLander-v3}
arms:
  random policy: {random_policy: true}
  log alone: {}
  Base-S:
    settings: &selected
      data: cfrl_lightning.datamodules.CounterfactualDataModule
      data.scm: cfrl_lightning.scm.BaseS
      data.scm_steps: 2000
      data.best_only: true
      data.horizon: 0
      data.real_share: 0.5
      data.noise: independent
  BiCoGAN: {settings: {<<: *selected, data.scm: cfrl_lightning.scm.BiCoGAN, data.noise: factual}}
published:
  log alone: {return/lander: -146}
  Base-S: {return/lander: -327}
  BiCoGAN: {return/lander: -262}
