"""`revealgym speed`."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from revealgym._support.devices import check_device
from revealgym._support.formats import write_record
from revealgym._support.outputs import claimed
from revealgym.benchmarks import jobs
from revealgym.benchmarks.reports import tables
from revealgym.benchmarks.speed import commands, comparisons, machine, records, share
from revealgym.errors import RevealError, check_integer, check_number


@dataclass(frozen=True, kw_only=True)
class SpeedCommand:
    """Time each fast path beside its baseline. Run nothing else meanwhile."""

    out: Path = Path("out/speed")
    """The folder for speed.json."""
    repeats: int = 5
    """Each figure is the median of this many runs."""
    effort: float = 1.0
    """Scales the length of each run."""
    scale: bool = False
    """Also run 100,000 images and 20,000 series, which takes some minutes and 5 GB of disk."""
    device: str = "cpu"
    """Where the classifiers run: cpu or cuda."""

    def run(self) -> None:
        check_integer("repeats", self.repeats, 1)
        check_number("effort", self.effort, 0, 100)
        check_device(self.device)
        if os.name == "nt":
            raise RevealError("speed measures memory with calls that Windows lacks: run it in WSL")
        with claimed(self.out, jobs.SPEED) as out, out.new_run() as draft:
            self._measure(draft)

    def _measure(self, folder: Path) -> None:
        runs = commands.time_commands(self.repeats, self.effort, self.device, self.scale)
        raced = comparisons.run_speed_tests(self.repeats, self.effort, self.device)
        hardware = machine.hardware(self.device)
        record = records.Speed(hardware, self.repeats, raced, machine.peak_gb(), runs)
        share_on = partial(share.environment_share, self.effort, self.device)
        record.environment_share = share_on("PixelReveal-v0")
        record.raw_environment_share = share_on("RowReveal-Raw-v0", 1024)
        write_record(folder / "speed.json", "speed", record)
        print(
            f"\n{tables.speed_table(record).as_text()}\n\n{tables.command_table(record).as_text()}"
        )
        print(f"\n{record.hardware}. Peak memory of these tests: {record.peak_gb:.2f} GB.")
        print(tables.shares_in_words(record))
