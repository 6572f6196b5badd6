"""A user's own model in a saved stream: the only pickle that revealgym writes or reads.

The pickle holds the user's objects alone, so that our classes may move. Version 1 of the format
pickled our classifier around them, and is read through stand-ins for its classes.
"""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from revealgym._support.formats import Json
from revealgym.errors import RevealError, located


def dumped(model: object, name: str) -> bytes:
    try:
        return pickle.dumps(model)
    except Exception as error:
        raise RevealError(f"cannot pickle {name}: {located(error)}") from error


def load_model(path: Path) -> Any:
    return _load(path, pickle.Unpickler)


def load_version_1(path: Path) -> tuple[Any, Json | None]:
    """The user's model or fitted estimators, and the settings that those need."""
    found = _load(path, _Version1Unpickler)
    if not isinstance(found, _StandIn):  # a user's own subclass of `Classifier`
        old = vars(found.identity)
        old["output_fingerprints"] = old.pop("conduct")
        return found, None
    state = vars(found)
    if "fitted" in state:  # an estimator for each step of a series
        settings = {"times": state["times"].tolist(), "steps": list(state["fitted"])}
        return list(state["fitted"].values()), settings
    if "models" in state:  # an estimator for each fold of a table
        folds = [vars(each) for each in state["models"]]
        settings = {
            "means": np.stack([fold["_mean"] for fold in folds]).tolist(),
            "scales": np.stack([fold["_scale"] for fold in folds]).tolist(),
        }
        return [fold["model"] for fold in folds], settings
    return state.get("function", state.get("model")), None


def _load(path: Path, unpickler: type[pickle.Unpickler]) -> Any:
    try:
        return unpickler(io.BytesIO(path.read_bytes())).load()
    except Exception as error:
        raise RevealError(f"cannot load {path}: {located(error)}") from error


class _StandIn:
    """Takes the attributes of an object of one of our former classes."""

    def __new__(cls, *arguments: object) -> "_StandIn":
        return super().__new__(cls)


class _Version1Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_ours = module.startswith("revealgym.classifiers.")
        if is_ours and module != "revealgym.classifiers.base":
            return _StandIn
        return super().find_class(module, name)
