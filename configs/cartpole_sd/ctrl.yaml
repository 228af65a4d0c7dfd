# The demo: record 250 random episodes, fit the SCM, train on its answers, and score the policy.
model:
  class_path: cfrl_lightning.agents.D3QN
data:
  class_path: cfrl_lightning.datamodules.CounterfactualDataModule
  init_args:
    scm:
      class_path: cfrl_lightning.scm.Flow
    random_play:
      env: CartPoleSD-v0
rollouts:
  envs:
    clean: CartPoleSD-Clean-v0
    noisy: CartPoleSD-Noisy-v0
audit:
  oracle: CartPoleSD-v0
