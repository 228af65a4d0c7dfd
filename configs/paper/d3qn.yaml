# D3QN+CQL with the CTRL study's network and settings.
model:
  class_path: cfrl_lightning.agents.D3QN
  init_args:
    hidden_sizes: [512, 512, 512, 512]
    activation: relu
    layer_norm: true
    learning_rate: 1.5e-4
    tau: 0.005
    conservatism: 0.02
    contrast: 0
    huber_delta: 1
    averaging: 1
data:
  init_args:
    batch_size: 512
