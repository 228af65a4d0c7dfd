# Figure 1b of the CTRL study, with two smaller logs.
seeds: 10
configs: [cartpole_sd/study]
baseline: log alone
conditions:
  10 episodes: {data.random_play.episodes: 10}
  25 episodes: {data.random_play.episodes: 25}
  100 episodes: {data.random_play.episodes: 100}
  250 episodes: {data.random_play.episodes: 250}
  500 episodes: {data.random_play.episodes: 500}
arms:
  random policy: {configs: [agents/d3qn], random_policy: true}
  log alone:
    configs: [cartpole_sd/log_alone]
    conditions:
      10 episodes: &small {trainer.max_steps: 2000, model.conservatism: 1, model.discount: 0.99, model.tau: 0.3, model.huber_delta: 20}
      25 episodes: *small
      100 episodes:
      250 episodes:
      500 episodes:
  fixed BiCoGAN set: {configs: [cartpole_sd/log_alone, cartpole_sd/fixed_set]}
  default flow: {configs: [log/discrete_quick]}
published:
  log alone, 100 episodes: {return/clean: 44.83}
  log alone, 250 episodes: {return/clean: 35.15}
  log alone, 500 episodes: {return/clean: 35.07}
  fixed BiCoGAN set, 100 episodes: {return/clean: 35.20}
  fixed BiCoGAN set, 250 episodes: {return/clean: 31.37}
  fixed BiCoGAN set, 500 episodes: {return/clean: 42.38}
