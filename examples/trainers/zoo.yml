# python -m rl_zoo3.train --algo ppo --env RowReveal-v0 --gym-packages revealgym --conf-file zoo.yml
RowReveal-v0:
  policy: MlpPolicy
  n_timesteps: 200000
  n_envs: 32
  n_steps: 64
  batch_size: 512
  n_epochs: 4
  gamma: 1.0
  learning_rate: lin_3e-3
  # Rewards only, so that the saved model takes the environment's own observations.
  normalize: "{'norm_obs': False, 'norm_reward': True}"
