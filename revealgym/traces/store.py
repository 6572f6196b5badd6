"""The traces of one split under one classifier, shared by everything in a process that reads it."""

import contextlib
import weakref
from collections import deque
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from revealgym.classifiers import Classifier
from revealgym.files import sha256
from revealgym.observations import FEATURES, observe, probabilities_of
from revealgym.progress import progress_bar
from revealgym.rules import Rules, predict
from revealgym.traces import cache

TRACE_FORMAT = 1  # part of each cache key: raise it when the observation or the file changes
FILL_BYTES = 2**21  # computed at a time
CHUNK_BYTES = 2**26  # streamed at a time
RESIDENT_BYTES = 6 * 10**8  # a stream through a larger table does not keep it in memory


class TraceStore:
    """`observations[image, step]` and `predictions[image, step]`, valid where `ready[image]`."""

    def __init__(
        self, images: np.ndarray, classifier: Classifier, rules: Rules, key: str | None
    ) -> None:
        self._images, self._classifier, self._rules, self._key = images, classifier, rules, key
        shape = (len(images), rules.last_step + 1, rules.classes + FEATURES)
        self._file = None
        if key and (folder := cache.trace_folder()):
            with contextlib.suppress(OSError):  # a read-only or full disk only costs time
                self._file = cache.TraceFile(folder / f"{key[:32]}.traces", shape)
        self.observations = self._file.table if self._file else np.zeros(shape, np.float32)
        self.predictions = np.zeros(shape[:2], np.min_scalar_type(rules.classes))
        self.ready = np.zeros(len(images), bool)
        self.complete = False

    def ensure(self, indices: np.ndarray) -> None:
        """Make these traces ready. Read `observations` afresh afterwards: it may have moved."""
        if self.complete:
            return
        missing = self._not_on_disk(np.unique(indices[~self.ready[indices]]))
        # A pass costs the same however few images it has, so top it up with others.
        if spare := -len(missing) % self._classifier.batch:
            others = np.setdiff1d(np.flatnonzero(~self.ready), missing, assume_unique=True)
            missing = np.concatenate([missing, others[:spare]])
        for batch in self._batches(missing):
            self._keep(batch, self._compute(batch))
        self.complete = bool(self.ready.all())

    def stream(self, count: int) -> Iterator[tuple[slice, np.ndarray]]:
        """The first `count` traces in read-only chunks, within bounded memory."""
        row_bytes = self.observations[0].nbytes
        size, too_large = max(CHUNK_BYTES // row_bytes, 1), count * row_bytes > RESIDENT_BYTES
        for start in progress_bar("traces", range(0, count, size), unit="chunk"):
            part = slice(start, min(start + size, count))
            indices = np.arange(part.start, part.stop)
            if too_large and not self._file:
                chunk = np.concatenate([self._compute(batch) for batch in self._batches(indices)])
            else:
                self.ensure(indices)
                chunk = self.observations[part]
            chunk.flags.writeable = False
            yield part, chunk
            if too_large and self._file:
                self._file.release()

    def _batches(self, indices: np.ndarray) -> Iterator[np.ndarray]:
        per_pass = self._classifier.batch
        size = max(FILL_BYTES // self.observations[0].nbytes // per_pass, 1) * per_pass
        starts: Any = range(0, len(indices), size)
        for start in progress_bar("classifying", starts, unit="batch") if starts[4:] else starts:
            yield indices[start : start + size]

    def _compute(self, indices: np.ndarray) -> np.ndarray:
        return observe(
            self._classifier.trace(self._images[indices], self._rules.revealed), self._rules
        )

    def _not_on_disk(self, indices: np.ndarray) -> np.ndarray:
        if self._file and len(indices):
            try:
                self._mark_ready(indices[self._file.holds(indices)])
            except OSError:
                self._move_to_memory()
        return indices[~self.ready[indices]]

    def _keep(self, indices: np.ndarray, traces: np.ndarray) -> None:
        if self._file:
            try:
                self._file.write(indices, traces)
            except OSError:
                self._move_to_memory()
        if not self._file:
            self.observations[indices] = traces
        self._mark_ready(indices)

    def _mark_ready(self, indices: np.ndarray) -> None:
        for index in indices:
            self.predictions[index] = predict(probabilities_of(self.observations[index]))
        self.ready[indices] = True

    def _move_to_memory(self) -> None:
        """Recompute rather than copy: reading a file that has gone bad can kill the process."""
        self._file, self.observations = None, np.zeros(self.observations.shape, np.float32)
        for batch in self._batches(np.flatnonzero(self.ready)):
            self.observations[batch] = self._compute(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_store, (self._images, self._classifier, self._rules)


_stores: weakref.WeakValueDictionary[Hashable, TraceStore] = weakref.WeakValueDictionary()
_recent: deque[TraceStore] = deque(maxlen=2)  # outlive their game, for repeated `evaluate` calls


def shared_store(images: np.ndarray, classifier: Classifier, rules: Rules) -> TraceStore:
    identity = classifier.identity
    settings = (TRACE_FORMAT, images.shape, identity.sha256, classifier.fill, rules)
    digest = sha256(repr((*settings, classifier.device.type)).encode(), images)
    key = (digest, cache.trace_folder() if identity.cacheable else classifier)
    store = _stores.get(key)
    if store is None:
        store = TraceStore(images, classifier, rules, digest if identity.cacheable else None)
        _stores[key] = store
        _recent.append(store)
    return store


def forget_stores() -> None:
    """Make later games start afresh, as in a new process."""
    _stores.clear()
    _recent.clear()
