"""When has a classifier seen enough? Importing this package registers its Gymnasium ids."""

from revealgym._support import threads as _threads  # noqa: F401, I001, as it must precede NumPy
from revealgym import ids as _ids
from revealgym._support import forks as _forks  # noqa: F401

__version__ = "0.4.0"

ENV_IDS = {env_id: parts.unit for env_id, parts in _ids.IDS.items()}

for _env_id in ENV_IDS:
    _ids.register(_env_id)
