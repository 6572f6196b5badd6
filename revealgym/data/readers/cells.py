"""Turn cells of text into numbers and time stamps. Nothing unreadable becomes a missing value."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from revealgym.errors import RevealError
from revealgym.kinds.columns import MISSING_IN_ANY_CASE

JITTER = 0.15  # of a step, as stamps are rounded and months differ


def number_in(cell: object) -> float:
    """For guessing at a file's layout, before its decimal mark matters."""
    try:
        return float(str(cell).replace(",", ".").replace("_", " "))
    except ValueError:
        return np.nan


def is_word(cell: object) -> bool:
    """Neither a number nor a missing one."""
    return bool(np.isnan(number_in(cell))) and str(cell).strip().lower() not in MISSING_IN_ANY_CASE


class Clock:
    """Stamps can be dropped only if all series of a data set rise by one even step."""

    step: float | None = None

    def stamps(self, cells: Sequence[Any] | np.ndarray) -> np.ndarray:
        """Numbers, from numbers or dates."""
        import pandas as pd  # slow to import

        given = pd.Series(cells)
        try:
            if given.dtype.kind not in "mM" and not is_word(given[0]):
                return pd.to_numeric(given.astype(str).str.replace(",", ".")).to_numpy()
            if given.dtype.kind != "m":
                given = pd.to_datetime(given, format="ISO8601", utc=True)
            return given.dt.as_unit("ns").astype("int64").to_numpy()
        except (ValueError, OverflowError) as error:
            raise RevealError(
                "time stamps must be numbers, or dates such as 2024-01-31 12:00:00: "
                + str(error).partition(". You")[0][:100]
            ) from error

    def first_uneven(self, gaps: np.ndarray) -> int | None:
        if not len(gaps):
            return None
        self.step = self.step or float(np.quantile(gaps, 0.5, method="lower"))
        is_odd = ~(np.abs(gaps - self.step) < JITTER * self.step)
        return int(is_odd.argmax()) if is_odd.any() else None
