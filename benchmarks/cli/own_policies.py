"""The flags that put a user's own policies into a benchmark."""

from dataclasses import dataclass
from pathlib import Path

import tyro

from revealgym._support.files import user_path
from revealgym._support.naming import import_object, is_import_name
from revealgym.benchmarks.cli.flags import GameFlags
from revealgym.errors import RevealError, check_choice
from revealgym.policies import Policy, load_policy
from revealgym.policies.base import Savable
from revealgym.policies.foreign.wrapped import Behind, Wrapper, read_vec_normalize
from revealgym.policies.loading import seeds_in
from revealgym.policies.methods import METHODS

Loaded = list[tuple[str, Policy]]  # each with the name of its row


@dataclass(frozen=True, kw_only=True)
class OwnPolicyFlags(GameFlags):
    policy: tyro.conf.UseAppendAction[tuple[str, ...]] = ()
    """Add your own, as SOURCE or NAME=SOURCE: a saved policy, a train-agent folder, an SB3 .zip, or
    package.module:name. Sources with one name are seeds, and share a row."""
    wrapper: tyro.conf.UseAppendAction[tuple[str, ...]] = ()
    """Play your own behind a wrapper: package.module:name, after NAME= if there are several rows.
    Give the innermost first."""
    vec_normalize: tyro.conf.UseAppendAction[tuple[str, ...]] = ()
    """A saved VecNormalize, as FILE or NAME=FILE. Give one for each seed. Needs --trust."""
    sample: bool = False
    """Draw your own agents' actions from their distributions, in place of the likeliest."""
    transfer: bool = False
    """Play policies that were learnt or certified in another game. The table marks them."""

    @property
    def inputs(self) -> list[str]:
        sources = [_named(given)[1] for given in (*self.policy, *self.vec_normalize)]
        return [*super().inputs, *sources]

    def own_policies(self) -> dict[str, list[Policy]]:
        if not self.policy and (self.wrapper or self.vec_normalize or self.sample):
            raise RevealError(
                "--wrapper, --vec-normalize and --sample are for a --policy: name one"
            )
        sources = []
        for name, source in map(_named, self.policy):
            if source in METHODS and not Path(source).exists():
                raise RevealError(f"{source} is built in: choose it with --policies {source}")
            sources += [(name or source, each) for each in seeds_in(source)]
        loaded = [(name, load_policy(s, trust=self.trust)) for name, s in dict.fromkeys(sources)]
        files = self._statistics_of(loaded)
        rows: dict[str, list[Policy]] = {}
        for place, (name, policy) in enumerate(loaded):
            if place in files:
                policy = Behind.of(policy, (), [read_vec_normalize(files[place], self.trust)])
            rows.setdefault(name, []).append(policy)
        return rows

    def own_wrappers(self) -> list[Wrapper] | dict[str, list[Wrapper]]:
        by_row: dict[str, list[Wrapper]] = {}
        for name, source in map(_named, self.wrapper):
            if not is_import_name(source):
                raise RevealError(f"--wrapper takes package.module:name, not {source}")
            by_row.setdefault(name, []).append(import_object(source))
        if "" in by_row and len(by_row) > 1:
            raise RevealError("give every --wrapper the NAME= of its row, or none")
        return by_row.get("", by_row)

    def _statistics_of(self, loaded: Loaded) -> dict[int, Path]:
        """The file of each policy that gets one, by its place."""
        by_row: dict[str, list[Path]] = {}
        for name, path in map(_named, self.vec_normalize):
            by_row.setdefault(name, []).append(user_path(path))
        files: dict[int, Path] = {}
        for name, paths in by_row.items():
            if name:
                check_choice("row of --vec-normalize", name, dict(loaded))
            places = [place for place, (row, _) in enumerate(loaded) if name in ("", row)]
            places = [place for place in places if _may_be_normalised(loaded[place][1])]
            if len(places) != len(paths):
                places = [place for place in places if _is_normalised(loaded[place][1])]
            if len(places) != len(paths):
                raise RevealError(
                    f"{len(paths)} --vec-normalize for {len(places)} policies that were trained "
                    "under VecNormalize: give each its own statistics, as NAME=FILE"
                )
            files |= dict(zip(places, paths, strict=True))
        return files


def _may_be_normalised(policy: Policy) -> bool:
    """Our own policies take the game's observations as they are."""
    return policy.interface is not None or not isinstance(policy, Savable)


def _is_normalised(policy: Policy) -> bool:
    return policy.interface is not None and policy.interface.is_normalised


def _named(given: str) -> tuple[str, str]:
    """NAME=SOURCE, with "" for a name that is left out. A path may hold a "=" of its own."""
    name, _, source = given.partition("=")
    if not (name and source) or user_path(given).exists():
        return "", given
    return name, source
