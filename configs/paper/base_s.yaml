# Base-S as the CTRL study built it. The steps are its 20 epochs of 250 CartPole-SD episodes.
trainer:
  max_steps: 650
model:
  class_path: cfrl_lightning.scm.BaseS
  init_args:
    predict_change: false
    early_stopping: false
