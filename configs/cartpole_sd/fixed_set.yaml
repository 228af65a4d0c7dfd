# The papers' method with the default BiCoGAN: every other action of each transition, under that transition's own noise.
# Add this after an agent's config.
data:
  class_path: cfrl_lightning.datamodules.CounterfactualDataModule
  init_args:
    scm:
      class_path: cfrl_lightning.scm.BiCoGAN
    noise: factual
    fixed_set:
      per_transition: 10
