"""Draw a scene as an RGB frame."""

import functools
from importlib import resources
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from revealgym.rendering.scene import Scene

WIDTH, HEIGHT = 592, 368  # multiples of 16, as video encoders want
MARGIN = 16
PICTURE = 280
LINE = 28
NAMES_LEFT = 312
BARS_LEFT = 412
BAR_LENGTH = 120
PAPER = "#ffffff"
INK = "#1c2330"
TRACK = "#e9ecf1"
BAR = "#9aa5b5"
TOP_BAR = "#d55e00"
TURN = "#ffd75e"
MOST_LINES = 20
VALUES_LEFT = 170
NUMBER_ROOM = 16  # a narrower patch is not numbered
MASK_STRIPES = np.array([(0, 114, 178), (40, 140, 198)], np.uint8)


def draw_picture(scene: Scene, title: str = "") -> np.ndarray:
    """uint8 (HEIGHT, WIDTH, 3). Masked pixels are striped in blue, which no fill can imitate."""
    frame = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
    frame.paste(_listed(scene) if scene.lines else _masked_image(scene), (MARGIN, MARGIN))
    draw = ImageDraw.Draw(frame)
    for row, (name, probability, is_top) in enumerate(scene.bars):
        middle = MARGIN + LINE * row + LINE // 2
        _write(draw, (NAMES_LEFT, middle), name, 14, BARS_LEFT - NAMES_LEFT - 6)
        for length, colour in ((1.0, TRACK), (probability, TOP_BAR if is_top else BAR)):
            right = BARS_LEFT + round(length * BAR_LENGTH)
            draw.rectangle((BARS_LEFT, middle - 8, right, middle + 8), colour)
        _stamp(draw, (WIDTH - MARGIN, middle), f"{probability:.0%}", 14, "rm")
    caption = f"{title}, {scene.progress}" if title else scene.progress
    _write(draw, (MARGIN, MARGIN + PICTURE + 20), caption, 14, WIDTH - 2 * MARGIN)
    _write(draw, (MARGIN, MARGIN + PICTURE + 46), scene.verdict, 20, WIDTH - 2 * MARGIN)
    return np.array(frame)


def _masked_image(scene: Scene) -> Image.Image:
    height, width = scene.visible.shape
    tall, wide = (max(PICTURE * side // max(height, width), 40) for side in (height, width))
    rows = np.arange(tall) * height // tall
    columns = np.arange(wide) * width // wide
    picture, visible = (
        Image.fromarray(each.take(columns, 1)[rows]) for each in (scene.picture, scene.visible)
    )
    image = _stripes(tall, wide).copy()
    image.paste(picture, mask=visible)
    draw = ImageDraw.Draw(image)
    side = scene.side * wide / width
    if side >= NUMBER_ROOM:
        for turn, (row, column) in enumerate(scene.path, 1):
            corner = round(column * side) + 2, round(row * side) + 1
            _stamp(draw, corner, str(turn), 12, "la", "black", outline=1)
            _stamp(draw, corner, str(turn), 12, "la", TURN)
    return image


@functools.lru_cache(8)
def _stripes(tall: int, wide: int) -> Image.Image:
    return Image.fromarray(MASK_STRIPES[np.add.outer(np.arange(tall), np.arange(wide)) // 7 % 2])


def _listed(scene: Scene) -> Image.Image:
    """If not all units fit, those that show come first."""
    lines = scene.lines
    if len(lines) > MOST_LINES:
        lines = sorted(lines, key=lambda line: line[1] is None)[: MOST_LINES - 1]
        lines.append((f"and {len(scene.lines) - len(lines)} more", ""))
    image = Image.new("RGB", (PICTURE, PICTURE), PAPER)
    height = min(PICTURE // len(lines), LINE)
    draw = ImageDraw.Draw(image)
    for row, (title, values) in enumerate(lines):
        middle = height * row + height // 2
        _write(draw, (0, middle), title, 12, VALUES_LEFT - 6)
        _write(draw, (VALUES_LEFT, middle), values or "", 12, PICTURE - VALUES_LEFT)
        if values is None:
            _stamp(draw, (VALUES_LEFT, middle), "hidden", 12, "lm", BAR)
    return image


def _write(draw: ImageDraw.ImageDraw, at: tuple[int, int], text: str, size: int, room: int) -> None:
    """Word by word, since a caption is new in each frame, and its words are not."""
    left, middle = at
    for word, start in _laid_out(text[:100], size, room):
        _stamp(draw, (left + start, middle), word, size, "lm")


@functools.lru_cache(1024)
def _laid_out(text: str, size: int, room: int) -> list[tuple[str, int]]:
    words = text.split(" ")
    starts = np.cumsum([0, *(_length(f"{word} ", size) for word in words)])
    if starts[-1] - _length(" ", size) <= room:
        return list(zip(words, starts.round().astype(int).tolist(), strict=False))
    while _length(text, size) > room:
        text = text[:-4] + "..."
    return [(text, 0)]


@functools.lru_cache(4096)
def _length(text: str, size: int) -> float:
    return _font(size).getlength(text)


def _stamp(
    draw: ImageDraw.ImageDraw,
    at: tuple[int, int],
    text: str,
    size: int,
    anchor: str,
    colour: str = INK,
    outline: int = 0,
) -> None:
    glyphs, left, top = _glyphs(text, size, anchor, outline)
    draw.bitmap((at[0] + left, at[1] + top), glyphs, colour)


@functools.lru_cache(4096)
def _glyphs(text: str, size: int, anchor: str, outline: int) -> tuple[Image.Image, int, int]:
    """The text as a mask, and where that lies from its anchor."""
    style: Any = {"anchor": anchor, "stroke_width": outline}
    left, top, right, bottom = map(int, _font(size).getbbox(text, **style))
    glyphs = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(glyphs).text((-left, -top), text, 255, _font(size), **style)
    return glyphs, left, top


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, since Pillow's own has no accented letters. It is a little wider."""
    path = resources.files("matplotlib") / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    return ImageFont.truetype(str(path), size - 1)
