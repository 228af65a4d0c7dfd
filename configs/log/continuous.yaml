# The recommended pipeline for a log with continuous actions: fit a flow SCM, train TD3+BC on the log and the model's
# answers, and estimate the policy's return.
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
estimate:
  enabled: true
