# The recommended pipeline for a log with discrete actions: fit a flow SCM, then train D3QN on its answers.
#   cfrl fit --config configs/log/discrete.yaml --data.source log.csv
model:
  class_path: cfrl_lightning.agents.D3QN
data:
  class_path: cfrl_lightning.datamodules.CounterfactualDataModule
  init_args:
    scm:
      class_path: cfrl_lightning.scm.Flow
