# Base-S, the non-causal world model, alone.
model:
  class_path: cfrl_lightning.scm.BaseS
