# The MuJoCo rows of the CTRL study's Table 3: SAC online, with and without counterfactuals. It has 10,000 steps, not 200,000.
seeds: 3
baseline: SAC
configs: [agents/sac]
settings:
  trainer.max_steps: 7000
  trainer.val_check_interval: 1000000
  data.warm_up: 3000
  data.batch_size: 128
  data.real_share: 0.75
  rollouts.episodes: 5
  audit.pictures: false
conditions:
  Ant: {data.env: Ant-v5, rollouts.envs: {task: Ant-v5}}
  HalfCheetah: {data.env: HalfCheetah-v5, rollouts.envs: {task: HalfCheetah-v5}}
  Hopper: {data.env: Hopper-v5, rollouts.envs: {task: Hopper-v5}}
  Walker2d: {data.env: Walker2d-v5, rollouts.envs: {task: Walker2d-v5}}
arms:
  random policy: {random_policy: true}
  SAC: {}
  oracle:
    settings: {data.scm: cfrl_lightning.scm.Oracle}
    conditions:
      Ant: {data.scm.env: Ant-v5}
      HalfCheetah: {data.scm.env: HalfCheetah-v5}
      Hopper: {data.scm.env: Hopper-v5}
      Walker2d: {data.scm.env: Walker2d-v5}
  flow:
    settings:
      data.scm: cfrl_lightning.scm.Flow
      data.scm.forms: [linear, additive]
      data.scm_steps: 600
      data.refit_interval: 3500
published:
  SAC, Ant: {return/task: 857}
  SAC, HalfCheetah: {return/task: 3975}
  SAC, Hopper: {return/task: 1785}
  SAC, Walker2d: {return/task: 2693}
  flow, Ant: {return/task: 1330}
  flow, HalfCheetah: {return/task: 5246}
  flow, Hopper: {return/task: 764}
  flow, Walker2d: {return/task: 1946}
