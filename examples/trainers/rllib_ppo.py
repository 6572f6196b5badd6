"""RLlib PPO on a local Ray cluster with two environment runners.

For more machines, install revealgym on each and give `ray.init` the address of their cluster.
"""

import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig

import revealgym as rg

ray.init(address="local", num_cpus=3, include_dashboard=False)
algorithm = (
    PPOConfig()
    .environment("revealgym:RowReveal-v0")  # the prefix makes each worker import revealgym
    .env_runners(num_env_runners=2, num_envs_per_env_runner=16)
    .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64]))
    # RLlib clips the value loss at 10 by default, and rewards here reach 784.
    .training(
        gamma=1, lr=3e-3, num_epochs=6, minibatch_size=500, vf_clip_param=1e6, vf_loss_coeff=1e-5
    )
    .debugging(seed=0)
    .build_algo()
)
for _ in range(20):
    algorithm.train()
module = algorithm.get_module()
print(f"{algorithm.env_runner_group.num_healthy_remote_workers()} environment runners")


def greedy(observations: np.ndarray) -> np.ndarray:
    output = module.forward_inference({"obs": torch.tensor(observations)})
    return output["action_dist_inputs"].argmax(1).numpy()


print(f"reward {rg.evaluate(greedy, 'RowReveal-v0', split='val').mean_reward:.1f}")
algorithm.stop()
ray.shutdown()
