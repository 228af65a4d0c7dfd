# The best D3QN+CQL found for 250 CartPole-SD episodes without a model.
trainer:
  max_steps: 4000
model:
  class_path: cfrl_lightning.agents.D3QN
  init_args:
    hidden_sizes: [32, 32]
    learning_rate: 1.0e-3
    discount: 0.97
    tau: 0.02
    conservatism: 0.02
    huber_delta: 1
