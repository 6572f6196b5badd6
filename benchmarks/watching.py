"""`revealgym play`: watch a policy's episode, or play in the terminal."""

import io
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from PIL import Image

from revealgym.benchmarks.tables import Table, number
from revealgym.files import PathLike, write_atomically
from revealgym.game import Game
from revealgym.observations import probabilities_of
from revealgym.policies import Policy
from revealgym.policies.playing import Result, play_images
from revealgym.rendering.picture import draw_picture
from revealgym.rendering.scene import scene_at
from revealgym.rendering.text import draw_text
from revealgym.rules import COMMIT, WAIT, predict

MOST_FRAMES, PLAY_MILLISECONDS, HOLD_MILLISECONDS = 120, 6000, 2500
PROMPT = "Enter: wait, a number: wait that often, r: skip a row, c: commit, q: quit > "


def stop_of(policy: Policy, game: Game, index: int) -> int:
    """The step at which the policy's episode on this image ends."""
    revealed = play_images({"": policy}, game, [index])[""].revealed[0]
    return int(game.rules.step_at(revealed))


def save_gif(path: PathLike, game: Game, index: int, stop: int, title: str) -> None:
    steps = np.unique(np.linspace(0, stop, MOST_FRAMES).round().astype(int))
    scenes = [scene_at(game, index, step, ended=False) for step in steps]
    scenes.append(scene_at(game, index, stop, ended=True))
    frames = [Image.fromarray(draw_picture(scene, title)) for scene in scenes]
    # With one palette, a frame stores only what changed.
    palette = frames[-1].quantize(128, Image.Quantize.MAXCOVERAGE)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [min(PLAY_MILLISECONDS // len(steps), 400)] * len(steps) + [HOLD_MILLISECONDS]
    buffer = io.BytesIO()
    frames[0].save(
        buffer, "gif", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    write_atomically(path, buffer.getvalue())


def play_in_terminal(
    game: Game,
    indices: Sequence[int],
    rivals: Mapping[str, Policy],
    ask: Callable[[str], str] = input,
) -> Table | None:
    """Let a person play these images. Returns the scores, or None if they finished no image."""
    stops: list[int] = []
    for turn, index in enumerate(indices):
        print(f"\nImage {turn + 1} of {len(indices)}")
        stop = _person_plays(game, index, ask)
        if stop is None:
            break
        stops.append(stop)
        print(draw_text(scene_at(game, index, stop, ended=True)))
    if not stops:
        return None
    played = np.array(indices[: len(stops)])
    answers = predict(probabilities_of(game.traces(played)[np.arange(len(played)), stops]))
    results = {"you": Result.of(game, np.array(stops), answers, played)}
    results |= play_images(rivals, game, played)
    rows = [
        [
            name,
            number(r.mean_reward),
            f"{r.correct.sum()} of {len(played)}",
            number(r.mean_revealed),
        ]
        for name, r in sorted(results.items(), key=lambda item: -item[1].mean_reward)
    ]
    return Table(["player", "mean reward", "right", "pixels seen"], rows)


def _person_plays(game: Game, index: int, ask: Callable[[str], str]) -> int | None:
    rules, step, ended = game.rules, 0, False
    while not ended:
        print(draw_text(scene_at(game, index, step, ended=False)))
        try:
            typed = ask(PROMPT).strip().lower()
        except EOFError:
            typed = "q"
        if typed == "q":
            return None
        to_row_end = rules.width - rules.revealed[step] % rules.width
        waits = {"": 1, "w": 1, "r": rules.step_at(to_row_end)}.get(typed, 0)
        if typed.isdecimal() and len(typed) < 10:
            waits = min(int(typed), rules.last_step)
        actions = [COMMIT] if typed == "c" else [WAIT] * waits
        if not actions:
            print(f"{typed!r} is not a move.")
        for action in actions:
            if not ended:
                step, ended = rules.advance(step, action)
    return step
