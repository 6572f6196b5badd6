"""The flags that put a user's own policies into a benchmark."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tyro

from revealgym._support.files import user_path
from revealgym._support.naming import import_object, is_import_name
from revealgym.benchmarks.cli.flags import GameFlags
from revealgym.errors import RevealError
from revealgym.game import Game
from revealgym.policies import Policy, load_policy
from revealgym.policies.foreign.wrapped import Behind, read_vec_normalize
from revealgym.policies.loading import seeds_in
from revealgym.policies.methods import METHODS


@dataclass(frozen=True, kw_only=True)
class OwnPolicyFlags(GameFlags):
    policy: tyro.conf.UseAppendAction[tuple[str, ...]] = ()
    """Add your own, as SOURCE or NAME=SOURCE: a saved policy, a train-agent folder, an SB3 .zip, or
    package.module:name. Sources with one name are seeds, and share a row."""
    observation: Literal["probs", "input", "image"] = "probs"
    """What your own policies observe."""
    wrapper: tyro.conf.UseAppendAction[tuple[str, ...]] = ()
    """Play your own behind this package.module:name, a wrapper. Give the innermost first."""
    vec_normalize: tyro.conf.UseAppendAction[tuple[Path, ...]] = ()
    """A saved VecNormalize for your own policies: one for all, or one for each. Needs --trust."""
    sample: bool = False
    """Draw your own agents' actions from their distributions, in place of the likeliest."""

    @property
    def inputs(self) -> list[str]:
        sources = [_named(given)[1] for given in self.policy]
        return [*super().inputs, *sources]

    def own_policies(self, game: Game, seed: int) -> dict[str, list[Policy]]:
        sources = [
            (name, each) for name, source in map(_named, self.policy) for each in seeds_in(source)
        ]
        if not sources and (self.wrapper or self.vec_normalize or self.sample):
            raise RevealError(
                "--wrapper, --vec-normalize and --sample are for a --policy: name one"
            )
        if len(self.vec_normalize) not in (0, 1, len(sources)):
            raise RevealError(
                f"give one --vec-normalize, or one for each of {len(sources)} policies"
            )
        if unnamed := [name for name in self.wrapper if not is_import_name(name)]:
            raise RevealError(f"--wrapper takes package.module:name, not {unnamed[0]}")
        wrappers = [import_object(name) for name in self.wrapper]
        normalisers = [
            read_vec_normalize(user_path(path), self.trust) for path in self.vec_normalize
        ]
        rows: dict[str, list[Policy]] = {}
        for number, (name, source) in enumerate(dict.fromkeys(sources)):
            layers = [normalisers[number % len(normalisers)]] if normalisers else []
            with warnings.catch_warnings():
                if layers:
                    warnings.filterwarnings("ignore", ".*trained under VecNormalize")
                policy = load_policy(source, None if wrappers else game, trust=self.trust)
            policy = policy.sampling(seed + number) if self.sample else policy
            rows.setdefault(name, []).append(Behind.of(policy, wrappers, layers))
        return rows


def _named(given: str) -> tuple[str, str]:
    name, _, source = given.partition("=")
    if not (name and source) or user_path(given).exists():  # a path may hold a "=" of its own
        name = source = given
    if source in METHODS and not Path(source).exists():
        raise RevealError(f"{source} is built in: choose it with --policies {source}")
    return name, source
