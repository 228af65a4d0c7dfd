# What the CartPole-SD studies share: 250 random episodes, and one score of 500 episodes at the end.
trainer:
  val_check_interval: 1000000
data:
  init_args:
    random_play:
      env: CartPoleSD-v0
rollouts:
  episodes: 500
  envs:
    clean: CartPoleSD-Clean-v0
    noisy: CartPoleSD-Noisy-v0
audit:
  oracle: CartPoleSD-v0
  pictures: false
estimate:
  enabled: false
