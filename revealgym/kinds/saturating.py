"""Pixels on which a user's arithmetic means what it says. In uint8, 3 − 5 is 254."""

from typing import Any

import numpy as np

MAY_OVERFLOW = {np.add, np.subtract, np.multiply, np.negative, np.power, np.square, np.left_shift}


class Saturating(np.ndarray):
    """A uint8 result that would wrap around gets a wider type or, in place, is clipped."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        plain = [_plain(each) for each in inputs]
        outputs = options.pop("out", ())
        is_arithmetic = method == "__call__" and ufunc in MAY_OVERFLOW
        if not is_arithmetic or any(each.dtype != np.uint8 for each in outputs):
            options |= {"out": tuple(map(_plain, outputs))} if outputs else {}
            return _saturating(getattr(ufunc, method)(*plain, **options))
        exact = ufunc(*map(_widened, plain))
        if outputs:
            where = options.get("where", True)
            np.copyto(_plain(outputs[0]), np.rint(exact).clip(0, 255), "unsafe", where)
            return outputs[0]
        if exact.dtype == np.int32 and exact.size and 0 <= exact.min() <= exact.max() <= 255:
            exact = exact.astype(np.uint8)  # as an imaging library may need next
        return _saturating(exact)

    def astype(self, dtype: Any, *arguments: Any, **options: Any) -> Any:
        values = _plain(self)
        if np.dtype(dtype) == np.uint8 and values.dtype.kind in "if":
            values = values.clip(0, 255)
        return _saturating(values.astype(dtype, *arguments, **options))


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Saturating) else value


def _saturating(value: Any) -> Any:
    return value.view(Saturating) if isinstance(value, np.ndarray) else value


def _widened(value: Any) -> Any:
    return value.astype(np.int32) if getattr(value, "dtype", None) == np.uint8 else value
