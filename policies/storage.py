"""Save and read built-in policies: as JSON, or as safetensors if they hold arrays."""

from pathlib import Path

from revealgym._support.files import PathLike, sha256
from revealgym._support.formats import Json, read_arrays, read_json, write_arrays, write_json
from revealgym.errors import RevealError
from revealgym.policies.base import Policy, Savable
from revealgym.policies.methods import METHODS
from revealgym.policies.methods.values import ValueNetwork

NOTES = ("trained_on", "fitting", "trained_steps")  # stored beside a policy's own fields
KINDS: dict[str, type[Savable]] = {each.policy.kind: each.policy for each in METHODS.values()}
KINDS[ValueNetwork.kind] = ValueNetwork


def settings_of(policy: Policy) -> Json | None:
    """A heuristic as JSON values, or None for any other policy."""
    if not isinstance(policy, Savable) or type(policy) not in KINDS.values():
        return None
    settings, arrays = policy.state()
    return None if arrays else {"kind": policy.kind, **settings}


def weights_sha256(policy: Policy) -> str | None:
    """The hash of a learned policy's weights, or None for a heuristic or a function."""
    arrays = policy.state()[1] if isinstance(policy, Savable) else {}
    return sha256(*arrays.values()) if arrays else policy.sha256


def is_savable(policy: Policy) -> bool:
    """A file cannot say that a network needs wrappers."""
    if not isinstance(policy, Savable) or (policy.interface and not policy.interface.is_bare):
        return False
    return bool(settings_of(policy) or weights_sha256(policy))


def suffix_of(policy: Policy) -> str:
    return ".json" if settings_of(policy) else ".safetensors"


def save_policy(policy: Policy, path: PathLike) -> None:
    """Write a built-in policy to a file that `load_policy` reads.

    Args:
        policy: The policy.
        path: It ends in .json for a heuristic, and in .safetensors for a policy with arrays.
    """
    if not (isinstance(policy, Savable) and is_savable(policy)):
        raise RevealError(
            f"only built-in policies that need no wrapper can be saved, not this "
            f"{type(policy).__name__}"
        )
    settings, arrays = policy.state()
    suffix = suffix_of(policy)
    content = {"kind": policy.kind, **settings}
    content |= {name: value for name in NOTES if (value := vars(policy).get(name))}
    if Path(path).suffix.lower() != suffix:
        raise RevealError(f"the file of a {type(policy).__name__} must end in {suffix}: {path}")
    if arrays:
        write_arrays(path, "policy", content, arrays)
    else:
        write_json(path, "policy", content)


def read_policy(path: Path) -> Policy:
    is_json = path.suffix.lower() == ".json"
    content, arrays = (read_json(path, "policy"), {}) if is_json else read_arrays(path, "policy")
    try:
        notes = {name: content.pop(name) for name in NOTES if name in content}
        if not isinstance(notes.get("trained_on") or {}, dict):
            raise TypeError("trained_on is not the signature of a game")
        policy = KINDS[content.pop("kind")].from_state(content, arrays)
        vars(policy).update(notes)
        return policy
    except KeyError as error:
        raise RevealError(f"the policy in {path} has a missing or unknown {error}") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise RevealError(f"the policy in {path} is damaged: {error}") from error
