"""`revealgym speed` and `revealgym cache`."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from revealgym.benchmarks import speed, tables
from revealgym.devices import check_device
from revealgym.errors import check_integer, check_number
from revealgym.files import write_json
from revealgym.traces import cache


@dataclass(frozen=True, kw_only=True)
class Speed:
    """Time each fast path beside its baseline. Run nothing else meanwhile."""

    out: Path = Path("out/speed")
    """The folder for speed.json."""
    repeats: int = 5
    """Each figure is the median of this many runs."""
    effort: float = 1.0
    """Scales the length of each run."""
    scale: bool = False
    """Also evaluate 10,000 and 100,000 images, which takes some minutes and 5 GB of disk."""
    device: str = "cpu"
    """Where the classifiers run: cpu or cuda."""

    def run(self) -> None:
        check_integer("repeats", self.repeats, 1)
        check_number("effort", self.effort, 0, 100)
        check_device(self.device)
        # New processes go first: one that starts later would inherit this one's peak memory.
        runs = speed.time_commands(self.repeats, self.effort, self.device, self.scale)
        record = speed.measure_speed(self.repeats, self.effort, self.device) | {"runs": runs}
        write_json(self.out / "speed.json", "speed", record)
        print(
            f"\n{tables.race_table(record).as_text()}\n\n{tables.command_table(record).as_text()}"
        )
        print(f"\n{record['hardware']}. Peak memory of the races: {record['peak_gb']:.2f} GB.")


@dataclass(frozen=True, kw_only=True)
class Cache:
    """Show or clear the trace cache. REVEALGYM_CACHE moves it, or disables it when set to off."""

    clear: bool = False
    """Remove every cached trace."""

    def run(self) -> None:
        folder = cache.trace_folder()
        if folder is None:
            print("The trace cache is off, because of REVEALGYM_CACHE.")
            return
        if self.clear:
            cache.shrink_to(0)
        files = cache.cached_files()
        for path, status in files:
            used = f"{datetime.fromtimestamp(status.st_mtime):%Y-%m-%d %H:%M}"
            print(f"{path.name}  {status.st_size / 1e6:7.1f} MB when full  last used {used}")
        total = sum(status.st_size for _, status in files)
        print(f"{folder}: {len(files)} files, {total / 1e9:.2f} of {cache.size_limit() / 1e9:g} GB")
