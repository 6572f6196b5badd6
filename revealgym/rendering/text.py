"""Draw a scene as plain text."""

from itertools import zip_longest

import numpy as np

from revealgym.rendering.scene import Scene

SHADES = np.array(list(" .:-=+*#%@"))
MASK = "/"
MOST_CELLS, NAME_LENGTH, BAR_LENGTH = 32, 12, 10


def draw_text(scene: Scene) -> str:
    """Two characters a pixel, with slashes for the mask."""
    stride = -(-max(scene.visible.shape) // MOST_CELLS)
    brightness = scene.picture.mean(2)[::stride, ::stride] / 255
    shades = SHADES[np.ceil(brightness * (len(SHADES) - 1)).astype(int)]
    cells = np.where(scene.visible[::stride, ::stride], shades, MASK)
    rows = ["|" + "".join(np.repeat(row, 2)) + "|" for row in cells]
    bars = [
        f"{'>' if is_top else ' '}{name[:NAME_LENGTH]:<{NAME_LENGTH}} {probability:4.0%} "
        + "#" * round(probability * BAR_LENGTH)
        for name, probability, is_top in scene.bars
    ]
    lines = [
        f"{row:<{len(rows[0])}} {bar}".rstrip()
        for row, bar in zip_longest(rows, bars, fillvalue="")
    ]
    return "\n".join([*lines, f"{scene.progress}; {scene.verdict}"]) + "\n"
