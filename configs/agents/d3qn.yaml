# D3QN+CQL on the log alone. With no fresh outcomes to learn from, it must be slower and more cautious.
model:
  class_path: cfrl_lightning.agents.D3QN
  init_args:
    learning_rate: 1.0e-3
    discount: 0.97
    tau: 0.02
    conservatism: 0.1
    huber_delta: 1
