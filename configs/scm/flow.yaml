# The flow SCM alone.
model:
  class_path: cfrl_lightning.scm.Flow
