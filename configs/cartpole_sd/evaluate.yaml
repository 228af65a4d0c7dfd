# Add this after another config to score its policy on CartPole-SD.
rollouts:
  envs:
    clean: CartPoleSD-Clean-v0
    noisy: CartPoleSD-Noisy-v0
