# The recommended pipeline for a log with discrete actions: fit a flow SCM, train D3QN on its answers, and
# estimate the policy's return.
#   cfrl fit --config configs/log/discrete.yaml --data.source log.csv
model:
  class_path: cfrl_lightning.agents.D3QN
  init_args:
    discount: null
data:
  class_path: cfrl_lightning.datamodules.CounterfactualDataModule
  init_args:
    scm:
      class_path: cfrl_lightning.scm.Flow
estimate:
  enabled: true
