"""Find a policy: by the name or path that a user gives, or among the shipped ones."""

import zipfile
from pathlib import Path

from revealgym._support.files import PathLike, user_path
from revealgym._support.naming import build_object, import_object, is_import_name
from revealgym.data.labels import natural_order
from revealgym.errors import RevealError, warn
from revealgym.game import Game
from revealgym.policies.base import Policy
from revealgym.policies.curves import CURVE_FILE
from revealgym.policies.foreign.adapters import as_policy
from revealgym.policies.storage import read_policy

AGENT_FILE = "agent.safetensors"
SHIPPED_FOLDER = Path(__file__).parent / "trained"


def load_policy(
    source: PathLike, game: Game | None = None, *, trust: bool = False, transfer: bool = False
) -> Policy:
    """Load a policy.

    Args:
        source: A saved policy; a folder from `revealgym train-agent`; a Stable-Baselines3 .zip; or
            "package.module:name", where the name is a policy, a function, a model, or a class that
            takes no arguments.
        game: If given, the policy is checked against this game.
        trust: Load all of a .zip, which can run code, and not only its weights.
        transfer: Let it play in another game than the one that it was fitted to.

    Returns:
        The policy.
    """
    policy = _resolve(source, trust)
    if transfer:
        policy = policy.transferred()
    if game is not None:
        policy.check(game)
    return policy


def seed_folders(folder: Path) -> list[Path]:
    found = [path for path in folder.glob("seed[0-9]*") if path.is_dir()]
    return sorted(found, key=lambda path: natural_order(path.name))


def seeds_in(source: str) -> list[str]:
    """The runs in a folder from `train-agent --seeds`, or else the source alone."""
    folders = seed_folders(user_path(source))
    if not folders or (user_path(source) / AGENT_FILE).exists():
        return [source]
    if unfinished := [folder for folder in folders if not (folder / CURVE_FILE).exists()]:
        raise RevealError(f"{unfinished[0]} is unfinished: repeat its command to resume it")
    return list(map(str, folders))


def shipped_policy(name: str, game: Game) -> Policy | None:
    """Find a trained policy that comes with the package.

    Args:
        name: "ppo", "dqn", "direct", "best-order" or "greedy".
        game: The game that it is to play.

    Returns:
        The one of this name that was trained on this game, or None.
    """
    for path in sorted(SHIPPED_FOLDER.glob(f"{name}-*.safetensors")):
        policy = read_policy(path)
        if not policy.differences(game):
            return policy
    return None


def _resolve(source: PathLike, trust: bool) -> Policy:
    if is_import_name(str(source)):
        found = import_object(str(source))
        return as_policy(build_object(found, str(source)) if isinstance(found, type) else found)
    path = user_path(source)
    path = path / AGENT_FILE if path.is_dir() else path
    if not path.exists() and Path(f"{path}.zip").is_file():
        path = Path(f"{path}.zip")
    if not path.is_file():
        raise RevealError(
            f"found no policy at {path}: give a file, a folder or package.module:name"
        )
    if path.name == AGENT_FILE and (path.parent / "checkpoint.safetensors").exists():
        warn(f"{path.parent} is unfinished, so this is its best agent so far: repeat its command")
    # Stable-Baselines3 adds no .zip to a name with a point in it.
    if path.suffix.lower() != ".zip" and not zipfile.is_zipfile(path):
        return read_policy(path)
    from revealgym.policies.foreign.archives import read_archive  # slow to import

    return read_archive(path, trust)
