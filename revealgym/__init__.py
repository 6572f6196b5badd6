"""When has a classifier seen enough? Importing this package registers its Gymnasium ids."""

import os
import sys

import gymnasium

__version__ = "0.1.0"

ENV_IDS = {"PixelReveal-v0": "pixel", "RowReveal-v0": "row"}

for _env_id, _unit in ENV_IDS.items():
    gymnasium.register(
        _env_id,
        entry_point="revealgym.envs.single:RevealEnv",
        vector_entry_point="revealgym.envs.vector:RevealVectorEnv",
        kwargs={"unit": _unit},
        # The environment checks its own calls, so these wrappers would only cost time.
        order_enforce=False,
        disable_env_checker=True,
    )


def _single_threaded_torch() -> None:
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)


# A forked worker hangs if it waits for the threads of its parent's torch.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_single_threaded_torch)
