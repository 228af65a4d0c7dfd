# D3QN+CQL on the log alone.
model:
  class_path: cfrl_lightning.agents.D3QN
