"""The one owner of an output folder. It holds the lock, and touches only files that we wrote.

A run writes its files into a hidden folder first. Renaming that folder is the moment at which the
run counts: before it the old run stands, and after it any later claim finishes the move.
"""

import contextlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from msgspec import Struct

from revealgym._support.files import PathLike, file_sha256, remove_drafts, user_path
from revealgym._support.formats import read_record, write_record
from revealgym._support.interrupts import interruptible
from revealgym.errors import RevealError

LOCK = ".revealgym.lock"
LIST = ".revealgym.json"
DRAFT = ".revealgym-draft"
READY = ".revealgym-ready"
PLAN = ".plan.json"


@dataclass(frozen=True)
class Job:
    """What one kind of run writes."""

    name: str
    markers: tuple[str, ...]  # any of these says that such a run is there; they are written last
    others: tuple[str, ...] = ()  # as glob patterns
    # A training run writes as it goes. While this file is there, the others are that run's.
    checkpoint: str | None = None


class Listing(Struct):
    """What .revealgym.json holds: for each job, the hash of each of its files."""

    jobs: dict[str, dict[str, str]]
    # Only while a run's files are being moved in.
    old: list[str] = []
    aside: str | None = None
    last: list[str] = []


class OutputFolder:
    """Get one from `claimed`."""

    def __init__(self, path: Path, job: Job, reads: Iterable[PathLike], repairs: bool) -> None:
        self.path = path
        self.job = job
        self.earlier: Path | None = None  # where the last old run went
        self._reads = [user_path(each).resolve() for each in reads]
        self._jobs = _listing_in(path).jobs
        self._repairs = repairs
        self.own = self._own_files()
        self._refuse_others(self._matching())
        self._refuse_inputs()

    @property
    def is_intact(self) -> bool:
        """Whether an earlier run is there, with every file as it was written."""
        listed = self._jobs.get(self.job.name, {})
        return bool(listed) and all(self._is_unchanged(name) for name in listed)

    @contextlib.contextmanager
    def new_run(self, keep_old: bool | Callable[[Path], bool] = True) -> Iterator[Path]:
        """A folder to write into, whose files then take the place of the old run's together.

        With `keep_old`, which may be a function of that folder, those move to `earlier/N`.
        """
        draft = self.path / DRAFT
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir()
            yield draft
            keep = keep_old(draft) if callable(keep_old) else keep_old
            self._plan(draft, keep or not self.is_intact)
            draft.rename(self.path / READY)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            try:
                finish_moving(self.path)
            except KeyboardInterrupt:  # a mix of two runs would be worse than a moment's wait
                finish_moving(self.path)
                raise
        self._jobs = _listing_in(self.path).jobs
        self.own = self._own_files()

    def _plan(self, draft: Path, keep_old: bool) -> None:
        new = {name: file_sha256(draft / name) for name in _files_below(draft)}
        self._refuse_others(name for name in new if (self.path / name).exists())
        aside = None
        if keep_old and self.own:
            aside = next(f"earlier/{n}" for n in count(1) if not self._has(f"earlier/{n}"))
            self.earlier = self.path / aside
        old = sorted(self.own, key=lambda name: name not in self.job.markers)
        plan = Listing(self._jobs | {self.job.name: new}, old, aside, list(self.job.markers))
        write_record(draft / PLAN, "folder", plan)

    def _has(self, name: str) -> bool:
        return (self.path / name).exists()

    def _matching(self) -> list[str]:
        patterns = (*self.job.markers, *self.job.others)
        found = {path for pattern in patterns for path in self.path.glob(pattern)}
        return sorted(path.relative_to(self.path).as_posix() for path in found)

    def _own_files(self) -> list[str]:
        if self.job.checkpoint and self._has(self.job.checkpoint):
            return self._matching()
        listed = [name for name in self._jobs.get(self.job.name, {}) if self._has(name)]
        return [name for name in listed if self._repairs or self._is_unchanged(name)]

    def _is_unchanged(self, name: str) -> bool:
        path = self.path / name
        return path.is_file() and self._jobs[self.job.name][name] == file_sha256(path)

    def _refuse_others(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.own:
                was_ours = name in self._jobs.get(self.job.name, {})
                what = "was changed since it was written" if was_ours else "is not listed as ours"
                raise RevealError(
                    f"{self.path / name} {what}, and would be replaced: move it, or choose "
                    "another folder"
                )

    def _refuse_inputs(self) -> None:
        for name in self.own:
            path = (self.path / name).resolve()
            for given in self._reads:
                if given == path or (given == path.parent and given != self.path.resolve()):
                    raise RevealError(
                        f"this run reads {self.path / name}, and would replace it: choose another "
                        "folder for its results"
                    )


@contextlib.contextmanager
def claimed(
    folder: PathLike, job: Job, reads: Iterable[PathLike] = (), repairs: bool = False
) -> Iterator[OutputFolder]:
    """Own a folder for a run, or refuse now if the run would touch a file that is not ours.

    Args:
        folder: It is made if it is not there.
        job: What the run writes.
        reads: The paths that the run reads, which it must leave in place.
        repairs: Whether a file of ours that has changed is set aside, and not refused.
    """
    path = user_path(folder)
    path.mkdir(parents=True, exist_ok=True)
    with _locked(path), interruptible():
        finish_moving(path)
        remove_drafts(path)
        yield OutputFolder(path, job, reads, repairs)


def finish_moving(folder: Path) -> None:
    """Move in the files of a run that counts already. Each step can be repeated."""
    ready = folder / READY
    if (ready / PLAN).exists():
        plan = read_record(ready / PLAN, "folder", Listing)
        if plan.old:
            _clear(folder, plan)
            plan.old = []
            write_record(ready / PLAN, "folder", plan)
        write_record(folder / LIST, "folder", Listing(plan.jobs))
        for name in sorted(_files_below(ready), key=lambda name: name in plan.last):
            if name != PLAN:
                _move(ready / name, folder / name)
    shutil.rmtree(ready, ignore_errors=True)


def _clear(folder: Path, plan: Listing) -> None:
    for name in plan.old:
        if plan.aside and (folder / name).exists():
            _move(folder / name, folder / plan.aside / name)
        (folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with contextlib.suppress(OSError):  # only an empty folder goes
                (folder / parent).rmdir()


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _files_below(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _listing_in(folder: Path) -> Listing:
    if not (folder / LIST).exists():
        return Listing({})
    listing = read_record(folder / LIST, "folder", Listing)
    for name in (name for files in listing.jobs.values() for name in files):
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise RevealError(f"{folder / LIST} is damaged: it names {name}")
    return listing


def _locked(folder: Path) -> contextlib.AbstractContextManager[object]:
    from filelock import FileLock, Timeout  # slow to import

    try:
        return FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout as error:
        raise RevealError(f"another run is writing to {folder}: choose another folder") from error
    except OSError as error:
        raise RevealError(f"cannot lock {folder} ({error}): choose another folder") from error
