"""The traces of one split under one classifier, shared by everything in a process that reads it."""

import contextlib
import weakref
from collections import deque
from collections.abc import Hashable, Iterator

import numpy as np

from revealgym._support.caches import trace_folder
from revealgym._support.files import sha256
from revealgym._support.progress import progress_bar
from revealgym.classifiers.base import Source
from revealgym.errors import RevealError
from revealgym.observations import FEATURES, observe
from revealgym.predictions import cache
from revealgym.rules import Rules, predict

TRACE_FORMAT = 1  # part of each cache key: raise it when the observation or the file changes
FILL_BYTES = 2**21  # computed at a time
CHUNK_BYTES = 2**26  # streamed at a time
IN_PLACE = 5000  # traces; larger parts are no quicker
MEMORY_SHARE = 0.5  # of what is free, that traces may take
RESIDENT_BYTES = 6 * 10**8  # a stream through a larger table does not keep it in memory


class TraceStore:
    """`observations[example, step]` and `predictions[example, step]`, valid where `ready[example]`.

    A table that fits neither on disk nor in memory is not kept, and its traces are computed anew.
    """

    def __init__(
        self, examples: np.ndarray, source: "Source | _Finer", rules: Rules, key: str | None
    ) -> None:
        self._examples = examples
        self._source = source
        self._rules = rules
        self.key = key  # if a hash decides every trace
        self.shape = shape = (len(examples), len(rules.untimed), rules.classes + FEATURES)
        self.trace_bytes = 4 * shape[1] * shape[2]
        self._file = None
        if key and (folder := trace_folder()):
            with contextlib.suppress(OSError):  # a read-only or full disk only costs time
                self._file = cache.TraceFile(folder / f"{key[:32]}.traces", shape)
        self.check_room(source.batch, "one pass of the classifier")
        self.keeps = self._file is not None or self._has_room(len(examples))
        rows = len(examples) if self.keeps else 0
        self.observations = (
            self._file.table if self._file else np.zeros((rows, *shape[1:]), np.float32)
        )
        self.predictions = np.zeros((rows, shape[1]), np.min_scalar_type(rules.classes))
        self.ready = np.zeros(len(examples), bool)
        self.complete = False

    @property
    def is_on_disk(self) -> bool:
        return self._file is not None

    def at_fewer_steps(self, rules: Rules) -> "TraceStore":
        """A store for a game whose steps are some of ours, which reads these traces."""
        return TraceStore(np.arange(self.shape[0]), _Finer(self, self._rules), rules, None)

    def ensure(self, indices: np.ndarray) -> None:
        """Make these traces ready. Afterwards the table may have moved, or no longer be kept."""
        if self.complete or not self.keeps or self.ready[indices].all():
            return
        missing = self._not_on_disk(np.unique(indices[~self.ready[indices]]))
        # A pass costs the same however few examples it has, so top it up with others.
        if spare := -len(missing) % self._source.batch:
            others = np.setdiff1d(np.flatnonzero(~self.ready), missing, assume_unique=True)
            missing = np.concatenate([missing, others[:spare]])
        for batch in self._batches(missing):
            if self.keeps:
                self._keep(batch, self._compute(batch))
        self.complete = bool(self.ready.all())

    def compute(self, indices: np.ndarray) -> np.ndarray:
        """These traces from the classifier, without remembering them."""
        self.check_room(len(indices), "reading them at once")
        return np.concatenate([self._compute(batch) for batch in self._batches(indices)])

    def take(self, indices: np.ndarray) -> np.ndarray:
        """A copy of these traces."""
        self.ensure(indices.ravel())
        if not self.keeps:
            return self.compute(indices.ravel()).reshape(*indices.shape, *self.shape[1:])
        return self.observations[indices]

    def check_fits(self, purpose: str) -> None:
        """For work that returns to every trace again and again."""
        if not self.keeps:
            self._refuse(self.shape[0], purpose)

    def check_room(self, count: int, purpose: str) -> None:
        if not self._has_room(count):
            self._refuse(count, purpose)

    def _has_room(self, count: int) -> bool:
        size = count * self.trace_bytes
        if size <= CHUNK_BYTES:
            return True
        from revealgym._support.memory import free_bytes  # slow to import

        return size <= MEMORY_SHARE * free_bytes()

    def _refuse(self, count: int, purpose: str) -> None:
        raise RevealError(
            f"{purpose} needs {count:,} traces of {self.shape[1]:,} steps, which take "
            f"{count * self.trace_bytes / 2**30:.1f} GiB, and memory lacks the room: raise "
            "pixels_per_step, or use fewer examples or environments"
        )

    def remembers(self, count: int) -> bool:
        """Whether a walk through `count` traces should leave them in the table."""
        return self.keeps and (self._file is not None or count * self.trace_bytes <= RESIDENT_BYTES)

    def parts(self, indices: np.ndarray, in_place: bool = False) -> Iterator[np.ndarray]:
        """These indices, as many at a time as bounded memory allows.

        Work that reads the table `in_place` gets more at a time, since it copies no trace.
        """
        count = len(indices)
        size = max(CHUNK_BYTES // self.trace_bytes, 1)
        if in_place and self.remembers(count):
            size = max(size, min(4 * size, IN_PLACE))
        for start in progress_bar("traces", range(0, count, size), unit="chunk"):
            yield indices[start : start + size]
            if self._file and count * self.trace_bytes > RESIDENT_BYTES:
                self._file.release()

    def read(self, part: np.ndarray, remember: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The read-only traces at some rising indices, and their top classes."""
        if remember:
            self.ensure(part)
        if remember and self.keeps:
            are_neighbours = part[-1] - part[0] + 1 == len(part)
            span = slice(part[0], part[-1] + 1) if are_neighbours else part
            traces = self.observations[span]
            top = self.predictions[span]
        else:
            traces = self.compute(part)
            top = top_classes(traces)
        traces.flags.writeable = False
        return traces, top

    def _batches(self, indices: np.ndarray) -> Iterator[np.ndarray]:
        per_pass = self._source.batch
        size = max(FILL_BYTES // self.trace_bytes // per_pass, 1) * per_pass
        starts = range(0, len(indices), size)
        for start in progress_bar("classifying", starts, unit="batch") if starts[4:] else starts:
            yield indices[start : start + size]

    def _compute(self, indices: np.ndarray) -> np.ndarray:
        rules = self._rules
        return observe(self._source.trace(self._examples[indices], *rules.units.schedule), rules)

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
        if not self.keeps:
            return
        if not self._file:
            self.observations[indices] = traces
        self._mark_ready(indices)

    def _mark_ready(self, indices: np.ndarray) -> None:
        for index in indices:
            self.predictions[index] = top_classes(self.observations[index])
        self.ready[indices] = True

    def _move_to_memory(self) -> None:
        """Recompute rather than copy: reading a file that has gone bad can kill the process."""
        self._file = None
        self.keeps = self._has_room(self.shape[0])
        self.ready &= self.keeps
        self.observations = np.zeros((self.shape[0] * self.keeps, *self.shape[1:]), np.float32)
        for batch in self._batches(np.flatnonzero(self.ready)):
            self.observations[batch] = self._compute(batch)

    def __reduce__(self) -> tuple[object, ...]:
        return shared_store, (self._examples, self._source, self._rules)


class _Alike(TraceStore):
    """Behind a blind classifier, one trace stands for those of all examples."""

    def __init__(self, examples: np.ndarray, source: Source, rules: Rules) -> None:
        super().__init__(examples, source, rules, None)
        trace = self._compute(np.arange(1))
        self.observations = np.broadcast_to(trace, self.shape)
        self.predictions = np.broadcast_to(top_classes(trace), self.shape[:2])
        self.ready[:] = self.complete = self.keeps = True


class _Finer:
    """Stands in for a classifier. Its examples are the indices of a store with more steps."""

    batch = 1

    def __init__(self, store: TraceStore, rules: Rules) -> None:
        self._store = store
        self._rules = rules

    def trace(self, examples: np.ndarray, counts: np.ndarray, *_: np.ndarray) -> np.ndarray:
        steps = self._rules.units.counts.searchsorted(counts)
        return self._store.take(examples)[:, steps, : self._rules.classes]


def top_classes(traces: np.ndarray) -> np.ndarray:
    return predict(traces[..., :-FEATURES])


_stores: weakref.WeakValueDictionary[Hashable, TraceStore] = weakref.WeakValueDictionary()
_recent: deque[TraceStore] = deque(maxlen=2)  # outlive their game, for repeated `evaluate` calls


def shared_store(examples: np.ndarray, source: Source, rules: Rules) -> TraceStore:
    cache_key = source.cache_key
    # All that changes an observation, and nothing else: another reward reads the same traces.
    weights = cache_key or source.identity.sha256
    settings = (TRACE_FORMAT, examples.shape, weights, source.fill, rules.units.sha256)
    text = repr((*settings, source.device.type)).encode()
    digest = sha256(text, examples)
    key = (digest, trace_folder() if cache_key else source)
    store = _stores.get(key)
    if store is None:
        if source.is_blind:
            store = _Alike(examples, source, rules)
        else:
            store = TraceStore(examples, source, rules, digest if cache_key else None)
        _stores[key] = store
        _recent.append(store)
    return store


def forget_stores() -> None:
    """Make later games start afresh, as in a new process."""
    _stores.clear()
    _recent.clear()
