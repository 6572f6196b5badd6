"""Save and read policies: heuristics as JSON, and learned rules as safetensors."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from revealgym.errors import RevealError
from revealgym.files import PathLike, read_arrays, read_json, sha256, write_arrays, write_json
from revealgym.policies.base import Policy
from revealgym.policies.heuristics import ConfidenceThreshold, FixedK, SlidingWindow
from revealgym.policies.induction import BackwardInduction
from revealgym.policies.network import NetworkPolicy
from revealgym.policies.temperature import StepTemperature

HEURISTICS: dict[str, Any] = {
    "fixed-k": FixedK,
    "confidence-threshold": ConfidenceThreshold,
    "sliding-window": SlidingWindow,
}


def settings_of(policy: Any) -> dict[str, Any] | None:
    """A heuristic as JSON values, or None for any other policy."""
    kinds = [kind for kind, cls in HEURISTICS.items() if type(policy) is cls]
    return {"kind": kinds[0], **asdict(policy)} if kinds else None


def weights_sha256(policy: Policy) -> str | None:
    """The hash of a learned rule's weights, or None for any other policy."""
    if isinstance(policy, NetworkPolicy):
        return sha256(*policy.weights, *policy.biases)
    return sha256(policy.weights) if isinstance(policy, BackwardInduction) else None


def save_policy(policy: Policy, path: PathLike) -> None:
    """Write a heuristic to a .json file, or a learned rule to a .safetensors file."""
    settings = settings_of(policy)
    suffix = ".json" if settings else ".safetensors"
    if Path(path).suffix.lower() != suffix:
        raise RevealError(f"the file of a {type(policy).__name__} must end in {suffix}: {path}")
    if settings:
        return write_json(path, "policy", settings)
    if isinstance(policy, BackwardInduction):
        content, arrays = {"kind": "backward-induction"}, {"weights": policy.weights}
    elif isinstance(policy, NetworkPolicy):
        content = {"kind": "network", "activation": policy.activation}
        arrays = {f"weights.{layer}": values for layer, values in enumerate(policy.weights)}
        arrays |= {f"biases.{layer}": values for layer, values in enumerate(policy.biases)}
    else:
        raise RevealError(f"only built-in policies can be saved, not a {type(policy).__name__}")
    return write_arrays(path, "policy", {**content, "trained_on": policy.trained_on}, arrays)


def read_policy(path: Path) -> Policy:
    is_json = path.suffix.lower() == ".json"
    content, arrays = (read_json(path, "policy"), {}) if is_json else read_arrays(path, "policy")
    try:
        kind = content.pop("kind")
        if kind == "backward-induction":
            return BackwardInduction(arrays["weights"], **content)
        if kind == "network":
            layers = range(max(len(arrays) // 2, 1))
            weights = [arrays[f"weights.{layer}"] for layer in layers]
            biases = [arrays[f"biases.{layer}"] for layer in layers]
            return NetworkPolicy(weights, biases, **content)
        if content.get("temperature"):
            content["temperature"] = StepTemperature(**content["temperature"])
        return HEURISTICS[kind](**content)
    except KeyError as error:
        raise RevealError(f"the policy in {path} has a missing or unknown {error}") from error
    except (TypeError, ValueError) as error:
        raise RevealError(f"the policy in {path} is damaged: {error}") from error
