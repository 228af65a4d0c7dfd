# BiCoGAN as the CTRL study built it. The steps are its 15 and 50 epochs of 250 CartPole-SD episodes.
model:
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
data:
  init_args:
    batch_size: 54
