"""Draw a scene as plain text."""

from itertools import zip_longest

import numpy as np

from revealgym.rendering.scene import Scene

SHADES = np.array(list(" .:-=+*#%@"))
MASK = "/"
MOST_CELLS = 32
NAME_LENGTH = 12
BAR_LENGTH = 10


def draw_text(scene: Scene) -> str:
    """Two characters a pixel, with slashes for the mask."""
    stride = -(-max(scene.visible.shape) // MOST_CELLS)
    brightness = scene.picture.mean(2)
    for axis in (0, 1):  # the brightest of each cell, so that a thin line survives
        brightness = np.maximum.reduceat(brightness, range(0, brightness.shape[axis], stride), axis)
    brightness /= 255
    shades = SHADES[np.ceil(brightness * (len(SHADES) - 1)).astype(int)]
    cells = np.where(scene.visible[::stride, ::stride], shades, MASK)
    rows = ["|" + "".join(np.repeat(row, 2)) + "|" for row in cells]
    if scene.lines:
        width = min(max(len(title) for title, _ in scene.lines), 40)
        rows = [
            f"{title:<{width}.{width}} {values or MASK * 4:<20.20}" for title, values in scene.lines
        ]
    bars = [
        f"{'>' if is_top else ' '}{name[:NAME_LENGTH]:<{NAME_LENGTH}} {probability:4.0%} "
        + "#" * round(probability * BAR_LENGTH)
        for name, probability, is_top in scene.bars
    ]
    lines = [
        f"{row:<{len(rows[0])}} {bar}".rstrip()
        for row, bar in zip_longest(rows, bars, fillvalue="")
    ]
    if scene.side:
        lines = _with_rulers(lines, len(rows), scene.side, stride, scene.visible.shape[1])
        lines.append("patches taken: " + " ".join(f"{r + 1},{c + 1}" for r, c in scene.path))
    return "\n".join([*lines, f"{scene.progress}; {scene.verdict}"]) + "\n"


def _with_rulers(lines: list[str], rows: int, side: int, stride: int, width: int) -> list[str]:
    """Number the rows and columns of patches from 1, as a person types them."""

    def number(cell: int) -> str:
        patch = cell * stride // side
        return str(patch + 1) if patch != (cell - 1) * stride // side else ""

    top = "".join(f"{number(cell):<2}" for cell in range(-(-width // stride)))
    numbered = [f"{number(i) if i < rows else '':>2}{line}" for i, line in enumerate(lines)]
    return [f"   {top}".rstrip(), *numbered]
