"""One style of progress bar: on a terminal only, and only for work that takes a while."""

import multiprocessing
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(label: str, items: Iterable[Any] | None = None, **options: Any) -> "tqdm":
    from tqdm import tqdm  # slow to import

    in_worker = multiprocessing.parent_process() is not None  # their bars would share one line
    return tqdm(items, desc=label, delay=1, leave=False, disable=in_worker or None, **options)
