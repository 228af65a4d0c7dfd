# The recommended pipelines, unchanged, on random logs of several sizes. `python -m tests.benchmarks.log_size` draws the figure.
seeds: 5
settings: {trainer.val_check_interval: 1000000, audit.pictures: false}
conditions:
  3 episodes: {data.random_play.episodes: 3}
  10 episodes: {data.random_play.episodes: 10}
  25 episodes: {data.random_play.episodes: 25}
  50 episodes: {data.random_play.episodes: 50}
  250 episodes: {data.random_play.episodes: 250}
metrics: [return/noisy, return/lander, return/pendulum]
arms:
  CartPole-SD, counterfactuals:
    configs: [log/discrete, cartpole_sd/study]
    conditions: {25 episodes: {}, 250 episodes: {}}
  CartPole-SD, log alone:
    configs: [cartpole_sd/log_alone, cartpole_sd/study]
    conditions:
      25 episodes: {trainer.max_steps: 2000, model.conservatism: 1, model.discount: 0.99, model.tau: 0.3, model.huber_delta: 20}
      250 episodes:
  LunarLander, counterfactuals: &lander
    configs: [log/discrete]
    settings: &land {data.random_play.env: LunarLander-v3, rollouts.envs: {lander: LunarLander-v3}, rollouts.episodes: 50, estimate.enabled: false}
    conditions: {50 episodes: {}, 250 episodes: {}}
  LunarLander, log alone:
    <<: *lander
    configs: [agents/d3qn]
    settings:
      <<: *land
      model.hidden_sizes: [128, 128]
      model.layer_norm: true
      model.conservatism: 0.03
      trainer.max_steps: 10000
      model.discount: 0.99
      model.annealing: 0.5
  Pendulum, counterfactuals: &pendulum
    configs: [log/continuous]
    seeds: [20, 21, 22, 23, 24]
    settings:
      <<: &swing {data.random_play.env: Pendulum-v1, rollouts.envs: {pendulum: Pendulum-v1}}
      audit.oracle: Pendulum-v1
    conditions: {3 episodes: {}, 10 episodes: {}}
  Pendulum, log alone:
    <<: *pendulum
    configs: [agents/td3_bc]
    settings: {<<: *swing, trainer.max_steps: 10000, model.alpha: 500, model.discount: 0.95}
