"""Gymnasium's RecordVideo and RecordEpisodeStatistics."""

import gymnasium as gym

import revealgym as rg

env = gym.make("revealgym:PixelReveal-v0", render_mode="rgb_array")
env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.RecordVideo(env, "out/videos"))
policy = rg.policies.ConfidenceThreshold(0.8)
observation, info = env.reset(options={"index": 0})
ended = False
while not ended:
    observation, _, ended, _, info = env.step(policy(observation[None])[0])
env.close()
print(f"reward {info['episode']['r']} in {info['episode']['l']} steps")
