"""Train an agent on "train", keep its best checkpoint by "val", and resume when cut short."""

import contextlib
import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Protocol

import msgspec
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger, make_output_format

from revealgym import signatures
from revealgym._support.checkpoints import CHECKPOINT_FILE, Checkpoint, stored_settings
from revealgym._support.devices import for_training, own_generators, torch_threads
from revealgym._support.files import PathLike, user_path
from revealgym._support.formats import Json, read_record, write_record
from revealgym._support.outputs import Job, claimed
from revealgym._support.progress import progress_bar
from revealgym.errors import RevealError, warn
from revealgym.game import Game
from revealgym.kinds.images import Images
from revealgym.policies.agents.config import AgentConfig
from revealgym.policies.agents.imitation import imitate
from revealgym.policies.agents.models import build_model, greedy_policy
from revealgym.policies.agents.shaping import ShapedVecEnv
from revealgym.policies.base import Policy
from revealgym.policies.curves import CURVE_FILE, Curve, Point
from revealgym.policies.exact import is_solvable, value_of
from revealgym.policies.loading import AGENT_FILE, load_policy, seed_folders
from revealgym.policies.methods.fixed_order import fit_best_order
from revealgym.policies.methods.network import Standardiser
from revealgym.policies.methods.optimal import best_value
from revealgym.policies.methods.values import ValueNetwork
from revealgym.policies.playing import play
from revealgym.policies.storage import read_policy, save_policy
from revealgym.sb3 import RevealVecEnv

PIXEL_SPREAD = 1 / 3  # other values come standardised
PLOT_FILE = "curve.png"
AGENT = Job(
    "agent",
    (CURVE_FILE, CHECKPOINT_FILE),
    (AGENT_FILE, PLOT_FILE),
    CHECKPOINT_FILE,
)


class Recorder(Protocol):
    """What a run needs of a `Scorecard`."""

    @property
    def checkpoints(self) -> Sequence[int]: ...

    def check_game(self, game: Game) -> None: ...

    def add(self, task: str, policy: object, *, seed: int, steps: int) -> object: ...


def train_agent(
    out: PathLike,
    game: Game,
    config: AgentConfig | None = None,
    *,
    tensorboard: bool = False,
    report: Callable[[str], object] = print,
    scorecard: Recorder | None = None,
) -> Policy:
    """Train a PPO or DQN agent on "train". The same call resumes an interrupted run.

    Args:
        out: The folder for the agent, its learning curve and its checkpoint.
        game: The game. With observation="flat" or "input", the agent also reads the values that
            show. With agent_answers=True, it may also name the class.
        config: The algorithm and its settings. By default PPO, with settings that suit the game.
        tensorboard: Also write a TensorBoard log into that folder.
        report: Is given a line of text after each evaluation.
        scorecard: A `Scorecard`, if the game is one of `TASKS`. The run then keeps to its budget,
            and adds the agent to it at each of its checkpoints.

    Returns:
        The checkpoint with the best reward on "val".
    """
    if game.classifier.is_blind and not (game.rules.agent_answers and game.observation != "probs"):
        raise RevealError(
            "with no classifier, an agent has to see and to answer for itself: give "
            'observation="flat" and agent_answers=True'
        )
    if scorecard is not None:
        scorecard.check_game(game)
    if (user_path(out) / CURVE_FILE).exists():
        raise RevealError(f"{out} already holds an agent: remove it, or choose another folder")
    with claimed(out, AGENT), for_training(), own_generators():
        if seed_folders(user_path(out)):
            raise RevealError(f"{out} holds the agents of several seeds: choose another folder")
        config = (config or AgentConfig()).continuing(stored_settings(user_path(out)))
        budget = scorecard.checkpoints[-1] if scorecard else None
        run = _Run(user_path(out), game, config.completed(game, budget), report, scorecard)
        run.log_to(tensorboard)
        _finish(run, report)
    return load_policy(out, game)


def train_unless_finished(
    out: Path, game: Game, config: AgentConfig, tensorboard: bool = False
) -> None:
    """One of several runs: quiet, and on one thread, so that their number changes no weight."""
    if not (out / CURVE_FILE).exists():
        with torch_threads(1):
            train_agent(out, game, config, tensorboard=tensorboard, report=lambda line: None)
    elif stored := read_record(out / CURVE_FILE, "curve", Curve).settings:
        wanted = asdict(config.continuing(stored).completed(game))
        changed = [key for key, value in wanted.items() if stored.get(key, value) != value]
        if changed := changed or _game_changes(stored, game):
            raise RevealError(
                f"{out} holds an agent with another {changed[0]}: choose another folder"
            )


def _game_changes(stored: Json, game: Game) -> list[str]:
    """A fit that was only corrected since does not count."""
    then = {key: stored[key] for key in (*signatures.KEYS, *game.signature) if key in stored}
    changes = [key for key in game.differences(then) if key != signatures.REFITTED]
    if ("observation" in stored) != (game.observation != "probs"):
        changes.append("observation")
    return changes


class _Progress(msgspec.Struct):
    steps: Annotated[int, msgspec.Meta(ge=0)]
    curve: list[Point]


def _finish(run: "_Run", report: Callable[[str], object]) -> None:
    try:
        run.learn()
    except KeyboardInterrupt:
        run.save_checkpoint()
        report(f"saved at step {run.model.num_timesteps:,}: repeat the command to resume")
        raise
    finally:
        run.bar.close()
        run.model.logger.close()


def _with_longer_steps(game: Game, stride: int) -> Game:
    """The game on "train", in which a wait takes `stride` steps if the classifier allows it."""
    train = game.on("train")
    if stride > 1 and game.lengths is None:
        counts = game.rules.units.counts
        size = min(counts.item(1) * stride, counts.item(game.rules.last_step))
        with contextlib.suppress(RevealError):  # a classifier of series knows its own steps only
            longer = game.on("train", pixels_per_step=size)
            if np.isin(longer.rules.units.counts, counts).all() and train.store.is_on_disk:
                longer.store = train.store.at_fewer_steps(longer.rules)
            return longer
    return train


class _Run:
    def __init__(
        self,
        out: Path,
        game: Game,
        config: Any,
        report: Callable[[str], object],
        scorecard: Recorder | None,
    ) -> None:
        if game.observation != "probs":
            game = Game(replace(game.config, observation="flat"))
        self.scorecard = scorecard
        self.out = out
        self.config = config
        self.report = report
        self.val = game.on("val")
        self.provenance = game.on("train").provenance
        train = _with_longer_steps(game, config.stride)
        if not game.rules.picks:
            train.store.check_fits("training an agent")
            train.store.ensure(np.arange(len(train)))
        self.best = best_value(game) if is_solvable(game) else None
        self.train = train
        self.standardiser = Standardiser.of_game(train, config.standardise, sample=config.sample)
        self.coder = train.coder
        if self.coder is not None:
            spread = PIXEL_SPREAD if isinstance(game.kind, Images) else 1
            self.standardiser = self.standardiser.passing(len(self.coder), spread)
        venv = ShapedVecEnv(
            RevealVecEnv(train, config.n_envs),
            self.standardiser,
            smoothing=config.smoothing,
            shaping=config.shaping,
            scale=config.reward_scale,
        )
        self.model = build_model(venv, config, game.rules)

        self.settings = {**asdict(config), **game.signature, "dataset": game.dataset.name}
        if self.coder is not None:
            self.settings["observation"] = "input"
        parts: Any = {"policy": self.model.policy, "optimiser": self.model.policy.optimizer}
        self.checkpoint = Checkpoint(
            out, self.settings, parts, game.signature, partial(_game_changes, game=game)
        )
        progress = self.checkpoint.restore(_Progress) or _Progress(0, [])
        self.model.num_timesteps = progress.steps
        self.curve = progress.curve
        spent = config.game_steps(progress.steps, game.rules)
        self._due = [
            steps for steps in (scorecard.checkpoints if scorecard else ()) if steps > spent
        ]
        if progress.steps:
            self.model.set_random_seed((config.seed + progress.steps) % 2**31)
            report(f"resuming at step {progress.steps:,}")
        self.bar = progress_bar(
            config.algo, total=config.total_steps, initial=progress.steps, unit_scale=True
        )

    def log_to(self, tensorboard: bool) -> None:
        if tensorboard and importlib.util.find_spec("tensorboard") is None:
            raise RevealError("a TensorBoard log needs its package: pip install tensorboard")
        outputs = [make_output_format("tensorboard", str(self.out))] if tensorboard else []
        self.model.set_logger(Logger(None, outputs))

    def learn(self) -> None:
        budget = self.config.total_steps
        rollout = self.config.rollout
        if rollout > budget:
            warn(f"one rollout takes {rollout:,} steps, which is more than total_steps={budget:,}")
        done = self.model.num_timesteps
        if self.config.imitation and not done:
            self._imitate()
        self.save_checkpoint()  # it marks the folder's other files as this run's
        remaining = max((budget - done) // rollout, not done) * rollout
        # PPO logs every so many rollouts, and DQN every so many episodes.
        interval = 1 if self.config.algo == "ppo" else 1000
        self.model.learn(remaining, self._after_step, interval, reset_num_timesteps=False)
        self._evaluate()
        self._record_the_end()
        kept = read_policy(self.out / AGENT_FILE)
        kept.trained_steps = self.model.num_timesteps  # the whole run went into choosing it
        save_policy(kept, self.out / AGENT_FILE)
        write_record(self.out / CURVE_FILE, "curve", Curve(self.settings, self.curve))
        self.checkpoint.path.unlink()

    def save_checkpoint(self) -> None:
        self.checkpoint.save(_Progress(self.model.num_timesteps, self.curve))

    def _imitate(self) -> None:
        assert isinstance(self.model, PPO)
        config = self.config
        teacher = fit_best_order(self.train)
        imitate(self.model, teacher, self.train, self.standardiser, config.imitation, config.seed)
        self.curve.clear()
        self._evaluate()

    def _after_step(self, *_: object) -> bool:
        config = self.config
        due = sum(point.steps > 0 for point in self.curve) + 1
        self.bar.update(config.n_envs)
        steps = self.model.num_timesteps
        if due < config.evaluations and steps * config.evaluations >= due * config.total_steps:
            self._evaluate()
        # The agent has not yet learnt from the step that passes a checkpoint.
        while self._due and self._due[0] <= config.game_steps(steps, self.val.rules):
            self._record(self._due.pop(0))
        return True

    def _record_the_end(self) -> None:
        """A run that took all the whole rollouts of its budget counts for that budget."""
        spent, with_more = (
            self.config.game_steps(self.model.num_timesteps + more, self.val.rules)
            for more in (0, self.config.rollout)
        )
        if self._due:
            self._record(self._due[0] if with_more > self._due[0] else spent)

    def _record(self, steps: int) -> None:
        assert self.scorecard
        self.scorecard.add(self.val.env_id, self._policy(), seed=self.config.seed, steps=steps)

    def _policy(self) -> Policy:
        policy = self.standardiser.fold_into(greedy_policy(self.model))
        if self.coder is not None:
            policy = ValueNetwork.of(policy, self.coder)
        policy.trained_on = self.provenance
        return policy

    def _evaluate(self) -> None:
        policy = self._policy()
        steps = self.model.num_timesteps
        reward = play({"": policy}, self.val)[""].mean_reward
        regret = None if self.best is None else self.best - value_of(policy, self.val)
        point = Point(steps, reward, regret)
        policy.trained_steps = steps
        if all(point.merit >= earlier.merit for earlier in self.curve):
            save_policy(policy, self.out / AGENT_FILE)
        self.curve.append(point)
        self.save_checkpoint()
        self.model.logger.record("val/reward", reward)
        self.model.logger.dump(steps)
        with self.bar.external_write_mode():
            self.report(
                f"step {steps:,}: reward {reward:.4g} on val"
                + ("" if regret is None else f", regret {regret:.4f}")
            )
