"""The two containers of every stored format, JSON and safetensors, and the formats' versions.

To change a format, add a function to its list in UPGRADES and a sample to tests/samples.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from revealgym._support.files import PathLike, sha256, user_path, write_atomically
from revealgym.errors import RevealError

Json = dict[str, Any]
Record = TypeVar("Record")

MAX_JSON_BYTES = 100_000_000
# The parts of a game that version 1 had no choice of, and so did not record.
FIRST_GAME: Json = {
    "order": "raster",
    "reward": {"kind": "pixels-left", "time_weight": 1.0, "wrong": 0.0},
    "deadline": None,
}


def _name_the_parts(key: str) -> Callable[[Json], Json]:
    return lambda old: old | {key: FIRST_GAME | old[key]} if old.get(key) else old


def _gains_fields(old: Json) -> Json:
    """For a version that only adds fields, whose defaults mean what their absence did."""
    return old


def _name_the_algorithm(old: Json) -> Json:
    """A network did not say what had trained it. Only PPO's had tanh."""
    if old.get("kind") != "network":
        return old
    return {"algorithm": "ppo" if old.get("activation") == "tanh" else "unknown"} | old


def _record_one_game(old: Json) -> Json:
    """A heuristic recorded its game under another key than a learned policy did."""
    if "tuned_on" not in old:
        return old
    new = old | {"trained_on": old["tuned_on"], "fitting": "tuned"}
    del new["tuned_on"]
    return new


_name_the_keywords = _name_the_parts("keywords")

# Entry i turns the content of version i + 1 into that of version i + 2.
UPGRADES: dict[str, list[Callable[[Json], Json]]] = {
    "classifier": [],
    "policy": [_name_the_parts("trained_on"), _name_the_algorithm, _record_one_game, _gains_fields],
    "checkpoint": [_name_the_parts("settings")],
    "results": [_name_the_keywords, _gains_fields, _gains_fields, _gains_fields],
    "curve": [_name_the_parts("settings"), _gains_fields],
    "leaderboard": [
        lambda old: {"boards": list(map(_name_the_keywords, old["boards"]))},
        _gains_fields,
    ],
    "study": [lambda old: old | {"noise": []}, _gains_fields],
    "speed": [_gains_fields, _gains_fields],
    "sweep": [_gains_fields, _gains_fields],
    "fingerprints": [],
    "rocket": [_gains_fields, lambda old: old | {"scales_prefixes": False}, _gains_fields],
    "suite": [],
    "set": [
        _gains_fields,
        _gains_fields,
        lambda old: old | {"has_steps": True, "has_whole": False},
    ],
    "folder": [],
    "scorecard": [],
    "module": [],
    "posterior": [],
    "stream": [lambda old: old | {"pickles_classifier": True}, _gains_fields],
}


def newest_version(kind: str) -> int:
    return len(UPGRADES[kind]) + 1


def write_record(path: PathLike, kind: str, record: object) -> None:
    write_json(path, kind, msgspec.to_builtins(record))


def read_record(path: PathLike, kind: str, shape: type[Record]) -> Record:
    """A JSON file as a typed object, with every field checked."""
    try:
        return msgspec.convert(read_json(path, kind), shape)
    except msgspec.ValidationError as error:
        raise RevealError(f"the {kind} file {path} is damaged: {error}") from error


def write_json(path: PathLike, kind: str, content: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps(_stamped(kind, content), indent=1, allow_nan=False) + "\n")


def load_json(path: Path) -> object:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_JSON_BYTES:,} bytes")
    return json.loads(path.read_bytes())


def read_json(path: PathLike, kind: str) -> Json:
    try:
        content = load_json(user_path(path))
    except (OSError, ValueError, RecursionError) as error:
        raise RevealError(f"cannot read {path} as a {kind} file: {error}") from error
    return _upgraded(path, kind, content)


def write_arrays(
    path: PathLike, kind: str, content: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write a safetensors file that carries `content` as JSON in its header."""
    header = {
        "revealgym": json.dumps(_stamped(kind, content)),
        "arrays": json.dumps(sorted(arrays)),
        "sha256": digest_of(arrays),
    }
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write_atomically(path, safetensors.numpy.save(packed, header))


def digest_of(arrays: Mapping[str, np.ndarray]) -> str:
    return sha256(*(arrays[name] for name in sorted(arrays)))


def read_arrays(path: PathLike, kind: str) -> tuple[Json, dict[str, np.ndarray]]:
    try:
        with safetensors.safe_open(user_path(path), "numpy") as file:
            header = file.metadata() or {}
            content = json.loads(header.get("revealgym", "null"))
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if lost := set(json.loads(header.get("arrays", "[]"))) - set(arrays):
            raise ValueError(f"it has lost the array {min(lost)}")
        if bad := [name for name, values in arrays.items() if not np.isfinite(values).all()]:
            raise ValueError(f"its array {bad[0]} holds NaN or infinity")
        if header.get("sha256") not in (None, digest_of(arrays)):
            raise ValueError("its arrays do not match their hash")
    except (OSError, ValueError, TypeError, safetensors.SafetensorError) as error:
        raise RevealError(f"cannot read {path} as a {kind} file: {error}") from error
    return _upgraded(path, kind, content), arrays


def _stamped(kind: str, content: Mapping[str, Any]) -> Json:
    return {"format": kind, "format_version": newest_version(kind), **content}


def _upgraded(path: PathLike, kind: str, content: object) -> Json:
    """The content of a file of any version, as the newest version has it."""
    if not isinstance(content, dict) or content.pop("format", None) != kind:
        raise RevealError(f"{path} is not a revealgym {kind} file")
    version = content.pop("format_version", None)
    if not isinstance(version, int) or version < 1:
        raise RevealError(f"{path} is damaged: its format_version is {version!r}")
    if version > newest_version(kind):
        raise RevealError(
            f"{path} has format version {version}, and this revealgym reads up to version "
            f"{newest_version(kind)}: upgrade revealgym"
        )
    try:
        for upgrade in UPGRADES[kind][version - 1 :]:
            content = upgrade(content)
    except (KeyError, TypeError) as error:
        raise RevealError(f"the {kind} file {path} is damaged: {error!r}") from error
    return content
