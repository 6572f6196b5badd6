"""Names that a package offers, and imports only when they are first used."""

import importlib
import sys
from collections.abc import Callable, Mapping


def lazily(
    package: str, offered: Mapping[str, str]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a package.

    `offered` has the names that come from each module of revealgym. Any other name in the
    package's `__all__` is a module of its own.
    """
    homes = {name: module for module, names in offered.items() for name in names.split()}
    namespace = vars(sys.modules[package])

    def get(name: str) -> object:
        if name in homes:
            namespace[name] = getattr(importlib.import_module(f"revealgym.{homes[name]}"), name)
            return namespace[name]
        if name in namespace["__all__"]:
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get, lambda: sorted({*namespace, *namespace["__all__"]})
