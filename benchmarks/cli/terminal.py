"""A person plays in the terminal."""

import re
from collections.abc import Callable, Mapping, Sequence

from revealgym.actions import COMMIT, FIRST_PATCH, WAIT
from revealgym.benchmarks.reports.tables import TextTable, price
from revealgym.episodes import Episodes
from revealgym.game import Game
from revealgym.kinds.base import spent
from revealgym.policies import Policy
from revealgym.policies.playing import Result, play_chosen
from revealgym.rendering.scene import scene_in
from revealgym.rendering.text import draw_text
from revealgym.state import ALL

PROMPT = "Enter: wait, a number: wait that often, r: skip a row, c: commit, q: quit > "
PATCH_PROMPT = "row,column (from 1,1): see that patch, Enter: the next one, c: commit, q: quit > "
NAME_PROMPT = "a number or a name: buy that, Enter: the next one, c: commit, q: quit > "


def play_in_terminal(
    game: Game,
    indices: Sequence[int],
    rivals: Mapping[str, Policy],
    ask: Callable[[str], str] = input,
) -> TextTable | None:
    """Let a person play these images. Returns the scores, or None if they finished no image."""
    finished: list[Result] = []
    if game.rules.agent_answers:
        print(f"To answer yourself, type = and a class: {', '.join(game.dataset.classes)}")
    for turn, index in enumerate(indices):
        print(f"\nExample {turn + 1} of {len(indices)}")
        episode = game.episodes_on([index])
        if not _person_finishes(game, episode, ask):
            break
        finished.append(Result.of(episode, game.groups))
        print(draw_text(scene_in(game, episode)))
    if not finished:
        return None
    played = indices[: len(finished)]
    results = {"you": Result.joined(finished)} | play_chosen(rivals, game, played)
    rows = [
        [
            name,
            f"{r.mean_reward:.1f}" if game.rules.scale > 20 else f"{r.mean_reward:.3f}",
            f"{r.correct.sum()} of {len(played)}",
            price(r.mean_revealed),
        ]
        for name, r in sorted(results.items(), key=lambda item: -item[1].mean_reward)
    ]
    return TextTable(["player", "mean reward", "right", spent(game.measure)], rows)


def _person_finishes(game: Game, episode: Episodes, ask: Callable[[str], str]) -> bool:
    prompt = NAME_PROMPT if game.rules.units.names else PATCH_PROMPT if game.rules.picks else PROMPT
    while not episode.state.ended.item():
        print(draw_text(scene_in(game, episode)))
        try:
            typed = ask(prompt).strip().lower()
        except EOFError:
            typed = "q"
        if typed == "q":
            return False
        actions = _answer(typed, game) or _moves(typed, episode)
        if not actions:
            print(f"{typed!r} is not a move.")
        for action in actions:
            episode.step([action])
            if episode.is_out_of_time().item():  # a last turn is the person's to take
                break
    return True


def _answer(typed: str, game: Game) -> list[int]:
    classes = [name.lower() for name in game.dataset.classes]
    name = typed[1:].strip()
    is_answer = game.rules.agent_answers and typed.startswith("=") and name in classes
    return [game.rules.first_answer + classes.index(name)] if is_answer else []


def _moves(typed: str, episode: Episodes) -> list[int]:
    rules = episode.rules
    line = episode.rules.units.line or 1
    if names := [name.lower() for name in rules.units.names]:
        numbers = [str(unit + 1) for unit in range(len(names))]
        for known in (each for each in (numbers, names) if typed in each and typed != "c"):
            action = FIRST_PATCH + known.index(typed)
            return [action] if episode.state.legal(ALL)[0, action] else []
    elif rules.picks:
        if place := re.fullmatch(r"(\d{1,5})[, ]+(\d{1,5})", typed):
            (rows, columns) = rules.units.grid
            row = int(place[1]) - 1
            column = int(place[2]) - 1
            is_inside = 0 <= row < rows and 0 <= column < columns
            return [FIRST_PATCH + row * columns + column] if is_inside else []
    elif typed.isdecimal() and len(typed) < 10:
        return [WAIT] * min(int(typed), rules.last_step)
    elif typed == "r":
        return [WAIT] * int(rules.step_at(line - episode.state.seen.item() % line))
    return {"": [WAIT], "w": [WAIT], "c": [COMMIT]}.get(typed, [])
