"""When has a classifier seen enough? Importing this package registers its Gymnasium ids."""

import gymnasium

from revealgym._support import forks as _forks  # noqa: F401
from revealgym.ids import IDS as _IDS

__version__ = "0.2.0"

ENV_IDS = {env_id: parts.unit for env_id, parts in _IDS.items()}

for _env_id, _unit in ENV_IDS.items():
    gymnasium.register(
        _env_id,
        entry_point="revealgym.envs.single:RevealEnv",
        vector_entry_point="revealgym.envs.vector:RevealVectorEnv",
        kwargs={"unit": _unit},  # a Game finds the id's other parts from it
        # The environment checks its own calls, so these wrappers would only cost time.
        order_enforce=False,
        disable_env_checker=True,
    )
