"""Read text files as lines, and tables as rows of cells, within the size limits."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from revealgym import limits
from revealgym.data.readers.opening import open_bytes
from revealgym.errors import RevealError

SAMPLE_LINES = 20

Row = tuple[int, list[str]]  # line number and cells


def lines_of(path: Path) -> Iterator[str]:
    limits.check_at_most(path.stat().st_size, limits.MAX_BYTES, "bytes")
    total = 0
    try:
        with io.TextIOWrapper(open_bytes(path), "utf-8-sig", newline="") as file:
            while line := file.readline(limits.MAX_LINE + 1):
                total += len(line)
                limits.check_at_most(len(line), limits.MAX_LINE, "characters in a line")
                limits.check_at_most(total, limits.MAX_BYTES, "bytes")
                yield line
    except UnicodeDecodeError as error:
        raise RevealError("it is not UTF-8 text: save it as UTF-8, or as CSV UTF-8") from error


def rows_of(path: Path, spaces: bool = False) -> tuple[Iterator[Row], int]:
    """Every row, and about how wide a full one is. With `spaces`, those may part cells too."""
    lines = lines_of(path)
    sample = list(itertools.islice(lines, SAMPLE_LINES))
    lines = itertools.chain(sample, lines)
    # Commas go last: beside another separator, they are decimal marks.
    marks = {";": ";", "\t": "\t", " ": r"[^\s,;] +(?=[^\s,;])", ",": ","}
    most = {
        mark: max((len(re.findall(pattern, line)) for line in sample), default=0)
        for mark, pattern in marks.items()
        if spaces or mark != " "
    }
    mark = next(mark for mark, count in most.items() if 2 * count >= max(most.values()))
    reader = csv.reader(
        map(str.strip, lines) if mark == " " else lines, delimiter=mark, skipinitialspace=True
    )
    return ((reader.line_num, cells) for cells in reader), most[mark]


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
