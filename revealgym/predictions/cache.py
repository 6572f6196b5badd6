"""The trace cache on disk: one sparse, memory-mapped file for each table of traces.

A file holds a CRC-32 for each example and then the traces. A trace counts only if it matches its
checksum, so a kill in mid-write or a damaged file costs a recomputation, never a wrong answer.
Writes use ordinary file calls, because a full disk would kill a process that wrote through the map.
"""

import contextlib
import math
import mmap
import os
import shutil
import weakref
import zlib
from pathlib import Path

import numpy as np

from revealgym._support.caches import SPARSE, shrink_to, size_limit

LOCK_SECONDS = 30
PAGE = 4096


class TraceFile:
    """A float32 table (examples, steps, features) that processes fill together."""

    def __init__(self, path: Path, shape: tuple[int, int, int]) -> None:
        self._folder = path.parent
        self._row_bytes = 4 * math.prod(shape[1:])
        self._start = -(-4 * shape[0] // PAGE) * PAGE
        size = self._start + shape[0] * self._row_bytes
        if size > size_limit():
            raise OSError("the table is larger than the cache")
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock():
            if not (SPARSE or path.exists()) and shutil.disk_usage(path.parent).free < 2 * size:
                raise OSError("the disk lacks the room")
            if path.exists() and path.stat().st_size != size:
                path.unlink()
            if not path.exists():
                shrink_to(size_limit() - size)
            path.touch()
            self._file = path.open("r+b", buffering=0)
            weakref.finalize(self, self._file.close)
            if path.stat().st_size != size:  # Windows refuses this while a file is mapped
                self._file.truncate(size)
        self._map = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ)
        self.table = np.frombuffer(self._map, np.float32, offset=self._start).reshape(shape)

    def holds(self, indices: np.ndarray) -> np.ndarray:
        """Which of these traces are whole on disk."""
        with self._lock():
            return self._whole(indices)

    def write(self, indices: np.ndarray, traces: np.ndarray) -> None:
        with self._lock():
            for index, trace, whole in zip(indices, traces, self._whole(indices), strict=True):
                if not whole:  # the first writer wins, since another process may be reading it
                    self._write_at(self._start + int(index) * self._row_bytes, trace)
                    self._write_at(4 * int(index), np.array([_checksum(trace)], np.uint32))

    def release(self) -> None:
        """Hand the mapped pages back to the system. They stay on disk."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)

    def _lock(self) -> contextlib.AbstractContextManager[object]:
        from filelock import FileLock  # a deployed policy does without it

        # Also guards the file position, which forked workers share.
        return FileLock(self._folder / "lock", timeout=LOCK_SECONDS, poll_interval=0.002)

    def _whole(self, indices: np.ndarray) -> np.ndarray:
        self._file.seek(0)
        stored = np.frombuffer(self._file.read(self._start), np.uint32)
        if os.fstat(self._file.fileno()).st_size < len(self._map):
            raise OSError("the cache file was truncated")
        whole = [stored[i] != 0 and stored[i] == _checksum(self.table[i]) for i in indices]
        return np.array(whole, bool)

    def _write_at(self, position: int, values: np.ndarray) -> None:
        self._file.seek(position)
        if self._file.write(values.data) != values.nbytes:
            raise OSError("the disk is full")


def _checksum(trace: np.ndarray) -> int:
    return zlib.crc32(trace.data) or 1  # 0 marks a trace that was never written
