# Rainbow on the log alone.
model:
  class_path: cfrl_lightning.agents.Rainbow
