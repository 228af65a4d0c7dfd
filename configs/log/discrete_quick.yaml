# A lighter log/discrete, with a small network, short rollouts and no judges. For short episodes that a model fits well.
#   cfrl fit --config configs/log/discrete_quick.yaml --data.source log.csv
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
