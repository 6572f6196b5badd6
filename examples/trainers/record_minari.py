"""Record episodes with Minari, and load them again."""

import gymnasium as gym
import minari

import revealgym as rg

env = minari.DataCollector(gym.make("revealgym:RowReveal-v0"), record_infos=True)
policy = rg.policies.ConfidenceThreshold(0.8)
for seed in range(50):
    observation, _ = env.reset(seed=seed)
    ended = False
    while not ended:
        observation, _, ended, _, _ = env.step(policy(observation[None])[0])
env.create_dataset(
    "revealgym/threshold-v0", algorithm_name="threshold 0.8", description="RowReveal-v0 episodes"
)

dataset = minari.load_dataset("revealgym/threshold-v0")
assert dataset.recover_environment().reset(seed=0)[1]["index"] == dataset[0].infos["index"][0]
print(f"reward {sum(episode.rewards.sum() for episode in dataset) / len(dataset):.1f}")
