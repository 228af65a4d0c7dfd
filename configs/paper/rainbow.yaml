# Rainbow with the CTRL study's network and settings.
model:
  class_path: cfrl_lightning.agents.Rainbow
  init_args:
    hidden_sizes: [256, 256]
    learning_rate: 2.5e-4
    discount: 0.99
    tau: 0.005
    support: [0, 500]
