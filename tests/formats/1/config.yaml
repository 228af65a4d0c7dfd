seed_everything: 0
trainer:
  max_steps: 50
model:
  class_path: cfrl_lightning.agents.D3QN
  init_args:
    hidden_sizes:
    - 4
    activation: silu
    layer_norm: false
    learning_rate: 0.002
    discount: 0.99
    tau: 0.3
    conservatism: 0.0
    contrast: 10.0
    huber_delta: 20.0
    averaging: 0.005
data:
  class_path: cfrl_lightning.datamodules.CounterfactualDataModule
  init_args:
    scm:
      class_path: cfrl_lightning.scm.Flow
      init_args:
        hidden_sizes:
        - 2
        learning_rate: 0.003
        sparsity: 0.1
        held_out: 0.15
        actions: auto
    scm_steps: 1
    scm_batch_size: 256
    scm_checkpoint: null
    noise: shared
    real_share: 0.05
    rollout_share: 0.8
    horizon: 20
    exploration: 0.2
    margin: 0.25
    hazard: 0.2
    alternatives: 16
    fixed_set: null
    source: null
    columns:
      observation: null
      action: null
      next_observation: null
      reward: null
      episode: null
      step: null
      terminated: null
      truncated: null
    random_play:
      env: CartPoleSD-v0
      episodes: 10
    batch_size: 128
rollouts:
  envs:
    clean: CartPoleSD-Clean-v0
    noisy: CartPoleSD-Noisy-v0
  episodes: 10
  seed: null
audit:
  oracle: null
  pictures: false
