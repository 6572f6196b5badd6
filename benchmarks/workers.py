"""Run long jobs side by side, in processes."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import TypeVar

import torch
from tqdm import tqdm

from revealgym.errors import check_integer

Outcome = TypeVar("Outcome")


def run_jobs(
    jobs: Mapping[str, Callable[[], Outcome]], workers: int, report: Callable[[str], object]
) -> dict[str, Outcome]:
    """Each job's outcome by name. With one worker, the jobs run in this process."""
    check_integer("workers", workers, 1)
    outcomes: dict[str, Outcome] = {}

    def finish(name: str, outcome: Outcome) -> None:
        outcomes[name] = outcome
        report(f"{len(outcomes)} of {len(jobs)} done: {name}")

    if workers == 1:
        for name, job in jobs.items():
            finish(name, job())
        return outcomes

    others = set(multiprocessing.active_children())
    threads = max(torch.get_num_threads() // workers, 1)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _start_worker, (threads,)) as pool:
        try:
            names = {pool.submit(job): name for name, job in jobs.items()}
            for future in as_completed(names):
                finish(names[future], future.result())
        except BaseException:  # or else an error, or Ctrl-C, would wait for every other job
            for process in set(multiprocessing.active_children()) - others:
                process.terminate()
            raise
    return {name: outcomes[name] for name in jobs}


def _start_worker(threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a killed worker leaks
    torch.set_num_threads(threads)
