# Add this after another config to train on 250 random CartPole-SD episodes, and score the result there.
data:
  init_args:
    random_play:
      env: CartPoleSD-v0
rollouts:
  envs:
    clean: CartPoleSD-Clean-v0
    noisy: CartPoleSD-Noisy-v0
audit:
  oracle: CartPoleSD-v0
