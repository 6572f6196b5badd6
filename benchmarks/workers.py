"""Run long jobs side by side, in processes. An error, Ctrl-C or SIGTERM ends them all."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import joblib
import psutil
from tqdm import tqdm

from revealgym._support.files import cache_folder
from revealgym._support.interrupts import interruptible
from revealgym.errors import check_integer
from revealgym.game import Game

Outcome = TypeVar("Outcome")


def run_jobs(
    jobs: Mapping[str, Callable[[], Outcome]], workers: int, report: Callable[[str], object]
) -> dict[str, Outcome]:
    """Each job's outcome by name. With one worker, the jobs run in this process."""
    check_integer("workers", workers, 1)
    outcomes: dict[str, Outcome] = {}
    pool = joblib.Parallel(
        workers,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=_start,
        # joblib reuses workers until these change. Old ones would write to the old folders.
        initargs=(Path.cwd(), cache_folder()),
    )
    with interruptible(), warnings.catch_warnings():
        # joblib replaces a worker that has grown, as ours do with their traces, and says so.
        warnings.filterwarnings("ignore", "A worker stopped while")
        for name, outcome in pool(joblib.delayed(_named)(*item) for item in jobs.items()):
            outcomes[name] = outcome
            report(f"{len(outcomes)} of {len(jobs)} done: {name}")
    return {name: outcomes[name] for name in jobs}


def _named(name: str, job: Callable[[], Outcome]) -> tuple[str, Outcome]:
    return name, job()


def _start(*folders: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with, args=(psutil.Process().parent(),), daemon=True).start()
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a killed worker leaks


def _end_with(parent: psutil.Process) -> None:
    """A parent that is killed outright cannot end its workers, which would keep their locks."""
    while psutil.Process().ppid() == parent.pid and parent.is_running():
        time.sleep(0.2)
    os._exit(1)


def workers_for(games: Sequence[Game], wanted: int) -> int:
    """A user's own module may not survive the move to another process, and a GPU is not shared."""
    sources = [game.classifier for game in games]
    return wanted if all(each.is_portable and each.device.type == "cpu" for each in sources) else 1
