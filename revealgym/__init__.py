"""When has a classifier seen enough? Importing this package registers its Gymnasium ids."""

from revealgym._support import own_command as _own_command  # noqa: F401, I001, before NumPy

import pathlib as _pathlib
import typing as _typing

from revealgym import ids as _ids
from revealgym._support import forks as _forks  # noqa: F401
from revealgym._support.lazy import lazily as _lazily

__version__ = "0.5.0"

ENV_IDS = {env_id: parts.unit for env_id, parts in _ids.IDS.items()}

for _env_id in ENV_IDS:
    _ids.register(_env_id)

_here = _pathlib.Path(__file__).parent
if not (_here / "policies").is_dir():  # a clone without symlinks keeps the upper layers beside us
    __path__.append(str(_here.parent))

__all__ = [
    "COMMIT",
    "ENV_IDS",
    "TASKS",
    "WAIT",
    "Cost",
    "Scorecard",
    "Stream",
    "benchmark",
    "compare",
    "evaluate",
    "from_arrays",
    "from_series",
    "from_table",
    "from_traces",
    "load_classifier",
    "load_dataset",
    "make_game",
    "policies",
    "sweep",
    "train_agent",
]

if _typing.TYPE_CHECKING:
    from revealgym import policies
    from revealgym.actions import COMMIT, WAIT
    from revealgym.benchmarks import Scorecard, benchmark, compare, evaluate, sweep
    from revealgym.classifiers import load_classifier
    from revealgym.data import from_arrays, from_series, from_table, from_traces, load_dataset
    from revealgym.game import make_game
    from revealgym.policies import Stream
    from revealgym.policies.agents import train_agent
    from revealgym.rewards import Cost
    from revealgym.tasks import TASKS
else:  # on first use, since most of them would load pandas, SciPy or torch
    __getattr__, __dir__ = _lazily(
        __name__,
        {
            "actions": "COMMIT WAIT",
            "benchmarks": "Scorecard benchmark compare evaluate sweep",
            "classifiers": "load_classifier",
            "data": "from_arrays from_series from_table from_traces load_dataset",
            "game": "make_game",
            "policies": "Stream",
            "policies.agents": "train_agent",
            "rewards": "Cost",
            "tasks": "TASKS",
        },
    )
