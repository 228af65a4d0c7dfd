# The recommended pipeline for a log with discrete actions: fit a flow SCM, train D3QN on those of its answers that an
# ensemble accepts, and estimate the policy's return.
#   cfrl fit --config configs/log/discrete.yaml --data.source log.csv
trainer:
  max_steps: 10000
  val_check_interval: 2500
model:
  class_path: cfrl_lightning.agents.D3QN
  init_args:
    hidden_sizes: [128, 128]
    learning_rate: null
    annealing: 0.5
    restraint: 0.93
    discount: null
    tau: null
    contrast: null
    huber_delta: null
    conservatism: 0.1
data:
  class_path: cfrl_lightning.datamodules.CounterfactualDataModule
  init_args:
    scm:
      class_path: cfrl_lightning.scm.Flow
      init_args:
        forms: [linear, progress, robust]
        learning_rate: 6.0e-3
        sparsity: 0.01
    scm_steps: 3000
    real_share: 0.01
    judges: 4
    horizon: null
estimate:
  enabled: true
