# The CTRL study's counterfactuals on CartPole-SD: its BiCoGAN, a fixed set, and its rule for rewards and ends.
# Add this after an agent's config.
data:
  class_path: cfrl_lightning.datamodules.CounterfactualDataModule
  init_args:
    scm:
      class_path: cfrl_lightning.scm.BiCoGAN
      init_args:
        hidden_sizes: [256, 256]
        branch_size: 64
        encoder_sizes: [600, 600, 400, 200]
        discriminator_sizes: [256, 256, 128]
        encoder: next_state
        residual: false
        pretrain_steps: 1150
        adversarial_steps: 3850
        pretrain_learning_rate: 1.0e-3
        learning_rate: 1.0e-4
        forward_weight: 0.05
        anchor: 0
        sparsity: 0
    scm_batch_size: 54
    noise: factual
    fixed_set:
      fraction: 0.1
      end_beyond: {obs_0: 2.4, obs_2: 0.20944}
