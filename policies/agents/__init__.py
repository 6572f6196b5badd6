"""Train PPO and DQN agents with Stable-Baselines3."""

from revealgym.policies.agents.config import AgentConfig
from revealgym.policies.agents.training import train_agent

__all__ = ["AgentConfig", "train_agent"]
