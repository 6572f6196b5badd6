"""TorchRL's PPO on the native vector environment."""

import gymnasium as gym
import numpy as np
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, RewardScaling
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import revealgym as rg

torch.set_num_threads(1)
torch.manual_seed(0)
# TorchRL resets the copies that have ended by itself.
envs = gym.make_vec("RowReveal-v0", num_envs=256, autoreset_mode="Disabled")
env = GymWrapper(envs, categorical_action_encoding=True)
env = env.append_transform(RewardScaling(loc=0, scale=1 / 784))  # 784 is the largest reward
env.set_seed(0)

(features,) = envs.single_observation_space.shape
logits = MLP(features, 2, num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(logits, in_keys=["observation"], out_keys=["logits"]),
    in_keys=["logits"],
    distribution_class=torch.distributions.Categorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(features, 1, num_cells=[64, 64]))
add_advantages = GAE(gamma=1, lmbda=0.9, value_network=critic)
ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimizer = torch.optim.Adam(ppo.parameters(), lr=3e-3)

rollouts = Collector(
    env, actor, frames_per_batch=8192, total_frames=40 * 8192, auto_register_policy_transforms=True
)
for rollout in rollouts:
    with torch.no_grad():
        samples = add_advantages(rollout).reshape(-1)
    for _ in range(4):
        for batch in torch.randperm(len(samples)).split(1024):
            losses = ppo(samples[batch])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()


def greedy(observations: np.ndarray) -> np.ndarray:
    return logits(torch.tensor(observations)).argmax(1).numpy()


print(f"reward {rg.evaluate(greedy, 'RowReveal-v0', split='val').mean_reward:.1f}")
