"""Keep a fitted classifier, since every game on a data set asks for the same one."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TypeVar

from revealgym._support import caches
from revealgym._support.files import sha256
from revealgym.classifiers.base import Identity, Source

Fitted = TypeVar("Fitted", bound=Source)
MOST_IN_MEMORY = 2

_latest: OrderedDict[Hashable, Source] = OrderedDict()


def in_memory(key: Hashable, fit: Callable[[], Fitted]) -> Fitted:
    key = key, caches.cache_folder()
    fitted = _latest.pop(key, None) or fit()
    _latest[key] = fitted
    while len(_latest) > MOST_IN_MEMORY:
        _latest.popitem(last=False)
    return fitted  # type: ignore[return-value]


def on_disk(
    identity: Identity, fit: Callable[[], Fitted], load: Callable[[Path], Fitted], *about: object
) -> Fitted:
    """`about` is what else decides the fit."""
    key = identity.sha256, identity.class_names, about
    return caches.kept(
        key, fit, lambda one, folder: one.save(folder), lambda file: load(file.parent)
    )


def of_estimator(estimator: object, identity: Hashable, fit: Callable[[], Fitted]) -> Fitted:
    """Its settings may hold functions, which only a pickle of them tells apart."""
    import cloudpickle  # a deployed policy does without it

    try:
        digest = sha256(cloudpickle.dumps(estimator))
    except Exception:
        return fit()
    return in_memory((digest, identity), fit)


def forget_fits() -> None:
    """Make later games start afresh, as in a new process."""
    _latest.clear()
