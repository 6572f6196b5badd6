"""One policy's episode, as scenes and as a GIF."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from revealgym._support.files import PathLike, write_atomically
from revealgym.game import Game
from revealgym.policies import Policy
from revealgym.policies.playing import act, blaming
from revealgym.rendering.picture import draw_picture
from revealgym.rendering.scene import Scene, scene_in

MOST_FRAMES = 120
PLAY_MILLISECONDS = 6000
HOLD_MILLISECONDS = 2500


def watch(name: str, policy: Policy, game: Game, index: int) -> list[Scene]:
    """The scene before each action, and the one at the end."""
    episode = game.episodes_on([index])
    scenes = []
    with blaming(name):
        policy.reset(game.rules, 1)
        while not episode.state.ended.item():
            scenes.append(scene_in(game, episode))
            episode.step(act(policy, episode))
    return [*scenes, scene_in(game, episode)]


def save_gif(path: PathLike, scenes: Sequence[Scene], title: str) -> None:
    steps = np.unique(np.linspace(0, len(scenes) - 2, MOST_FRAMES).round().astype(int))
    frames = [Image.fromarray(draw_picture(scenes[step], title)) for step in [*steps, -1]]
    # With one palette, a frame stores only what changed.
    palette = frames[-1].quantize(128, Image.Quantize.MAXCOVERAGE)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [min(PLAY_MILLISECONDS // len(steps), 400)] * len(steps) + [HOLD_MILLISECONDS]
    buffer = io.BytesIO()
    frames[0].save(
        buffer, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    write_atomically(path, buffer.getvalue())
