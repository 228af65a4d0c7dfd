# The recommended pipeline for a log with continuous actions: fit a flow SCM, train TD3+BC on the log and on those of
# the model's answers that an ensemble accepts, and estimate the policy's return.
#   cfrl fit --config configs/log/continuous.yaml --data.source log.csv
trainer:
  max_steps: 20000
  val_check_interval: 5000
model:
  class_path: cfrl_lightning.agents.TD3BC
  init_args:
    discount: null
data:
  class_path: cfrl_lightning.datamodules.CounterfactualDataModule
  init_args:
    scm:
      class_path: cfrl_lightning.scm.Flow
      init_args:
        forms: [linear, additive]  # Where there is next to no noise, a shaped tail turns a small misfit into a wild step.
    scm_steps: 3000
    judges: 4
    noise: factual
    real_share: 0.01
    policy_share: 0.5
estimate:
  enabled: true
