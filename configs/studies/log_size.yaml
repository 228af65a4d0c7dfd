# The recommended pipelines, unchanged, on random logs of several sizes. `python -m tests.benchmarks.log_size` draws the figure.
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
    seeds: 4
    settings: {data.random_play.env: LunarLander-v3, rollouts.envs: {lander: LunarLander-v3}, rollouts.episodes: 50, estimate.enabled: false}
    conditions: {50 episodes: {}, 250 episodes: {}}
  LunarLander, log alone: {<<: *lander, configs: [agents/d3qn]}
  Pendulum, log alone: &pendulum
    configs: [agents/td3_bc]
    seeds: [10, 11, 12, 13]
    settings: &swing {data.random_play.env: Pendulum-v1, rollouts.envs: {pendulum: Pendulum-v1}}
    conditions: {3 episodes: {}, 10 episodes: {}}
  Pendulum, counterfactuals: {<<: *pendulum, configs: [log/continuous], settings: {<<: *swing, audit.oracle: Pendulum-v1}}
