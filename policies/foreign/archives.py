"""Read a Stable-Baselines3 .zip: its weights alone, or all of it if the user trusts it."""

import base64
import importlib
import io
import json
import pickletools
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.save_util import json_to_data

from revealgym.errors import RevealError
from revealgym.policies.base import Policy
from revealgym.policies.foreign.adapters import ModelPolicy
from revealgym.policies.foreign.normalisation import was_normalised
from revealgym.policies.interfaces import Interface
from revealgym.policies.methods.network import ACTIVATIONS, from_action_scores

MAX_MEMBER_BYTES = 10**9
ACTING = re.compile(r"(mlp_extractor\.policy_net\.\d+|action_net|q_net\.q_net\.\d+)\.weight")
NUMBER = re.compile(r"-?(?:inf|[\d.]*\d[\d.]*(?:e[+-]?\d+)?)")
NOT_ACTING = ("mlp_extractor.value_net.", "value_net.", "q_net_target.")
# By the module of the policy class: the algorithm that loads it, and its default activation.
ALGORITHMS = {
    "stable_baselines3.common.policies": ("stable_baselines3", "PPO", "tanh"),
    "stable_baselines3.dqn.policies": ("stable_baselines3", "DQN", "relu"),
    "sb3_contrib.common.recurrent.policies": ("sb3_contrib", "RecurrentPPO", "tanh"),
    "sb3_contrib.common.maskable.policies": ("sb3_contrib", "MaskablePPO", "tanh"),
    "sb3_contrib.qrdqn.policies": ("sb3_contrib", "QRDQN", "relu"),
}


def read_archive(path: Path, trust: bool) -> Policy:
    try:
        with zipfile.ZipFile(path) as archive:
            if max(member.file_size for member in archive.infolist()) > MAX_MEMBER_BYTES:
                raise ValueError(f"a member is over the limit of {MAX_MEMBER_BYTES:,} bytes")
            data = json.loads(archive.read("data"))
            weights = archive.read("policy.pth")
        module = data["policy_class"]["__module__"]
        if trust:  # a policy class of the user's own loads as the class that it extends
            lineage = json_to_data(json.dumps({"class": data["policy_class"]}))["class"].__mro__
            module = next((c.__module__ for c in lineage if c.__module__ in ALGORITHMS), module)
        package, name, activation = ALGORITHMS.get(module, next(iter(ALGORITHMS.values())))
        if trust:
            algorithm = getattr(importlib.import_module(package), name)
            with torch.random.fork_rng(devices=[]):
                model = algorithm.load(
                    io.BytesIO(path.read_bytes()), device="cpu", custom_objects={"seed": None}
                )
            return ModelPolicy(model)
        interface = _interface_in(data)
        state = torch.load(io.BytesIO(weights), "cpu", weights_only=True)
    except Exception as error:
        raise RevealError(f"cannot read {path} as a Stable-Baselines3 model: {error}") from error

    # Beside each pickle, the archive keeps a readable copy of the settings.
    options: dict[str, Any] = data.get("policy_kwargs", {})
    activation = options.get("activation_fn", activation).rstrip("'>").split(".")[-1].lower()
    layers = [key.removesuffix("weight") for key in state if ACTING.fullmatch(key)]
    is_plain = all(key.startswith((*layers, *NOT_ACTING)) for key in state)
    is_plain &= module in ALGORITHMS and "features_extractor_class" not in options
    if not (layers and is_plain and interface and activation in ACTIVATIONS):
        raise RevealError(
            f"{path} is more than an MLP with Tanh or ReLU on floats, so its weights alone do not "
            "define it. Loading the rest can run code: pass --trust or trust=True if you trust it"
        )
    policy = from_action_scores(
        [(state[f"{n}weight"], state[f"{n}bias"]) for n in layers],
        activation,
        "dqn" if "DQN" in name else "ppo" if "clip_range" in data else "a2c",
        "masked" if name == "MaskablePPO" else "top",
    )
    policy.trained_steps = data.get("num_timesteps")
    policy.interface = interface
    return policy


def _interface_in(data: dict[str, Any]) -> Interface | None:
    """From the readable copy of the spaces. None unless a network takes them as they come."""
    observed = data["observation_space"]
    acted = data["action_space"]
    is_float_box = "low" in observed and observed["dtype"].startswith("float")
    if not (is_float_box and "Discrete'" in acted[":type:"] and "n" in acted):
        return None
    low, high = (np.array(NUMBER.findall(observed[end]), float) for end in ("low", "high"))
    shape = tuple(json.loads(str(observed["_shape"])))
    space = spaces.Box(low.min(), high.max(), shape, np.dtype(observed["dtype"]).type)
    actions = spaces.Discrete(int(acted["n"]), start=int(acted["start"]))
    is_normalised = was_normalised(
        space,
        _array_in(data.get("_last_obs")),
        keeps_original=data.get("_last_original_obs") is not None,
        is_off_policy="buffer_size" in data,
    )
    return None if actions.start else Interface(space, actions, False, is_normalised)


def _array_in(entry: dict[str, str] | None) -> np.ndarray | None:
    """An array's bytes are the longest in its pickle, which is only scanned, and never run."""
    if entry is None:
        return None
    parts = [part for _, part, _ in pickletools.genops(base64.b64decode(entry[":serialized:"]))]
    raw = max((part for part in parts if isinstance(part, bytes | bytearray)), key=len)
    dtype = next((name for name in ("f2", "f8") if name in parts), "f4")
    return np.frombuffer(raw, dtype)
