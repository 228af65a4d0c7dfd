# BiCoGAN alone.
model:
  class_path: cfrl_lightning.scm.BiCoGAN
