"""Atomic writes, and the two versioned containers of every stored format: JSON and safetensors."""

import hashlib
import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import safetensors
import safetensors.numpy

from revealgym.errors import RevealError

PathLike = str | os.PathLike[str]

ASSETS = Path(__file__).parent / "assets"
FORMAT_VERSIONS = {
    "classifier": 1,
    "policy": 1,
    "checkpoint": 1,
    "results": 1,
    "curve": 1,
    "leaderboard": 1,
    "study": 1,
    "speed": 1,
}
MAX_JSON_BYTES = 100_000_000


def user_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111, as Path's fails on an unknown user


def cache_folder() -> Path | None:
    """The folder for traces and downloads, or None if REVEALGYM_CACHE is "off"."""
    setting = os.environ.get("REVEALGYM_CACHE")
    if not setting:
        return platformdirs.user_cache_path("revealgym")
    return None if setting.lower() in ("off", "0") else user_path(setting)


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Leave either the old file or the whole new one, whatever happens."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: PathLike, kind: str, content: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps(_stamped(kind, content), indent=1, allow_nan=False) + "\n")


def read_json(path: PathLike, kind: str) -> dict[str, Any]:
    try:
        if Path(path).stat().st_size > MAX_JSON_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_JSON_BYTES:,} bytes")
        content = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise RevealError(f"cannot read {path} as a {kind} file: {error}") from error
    return _unstamped(path, kind, content)


def write_arrays(
    path: PathLike, kind: str, content: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write a safetensors file that carries `content` as JSON in its header."""
    header = {"revealgym": json.dumps(_stamped(kind, content))}
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write_atomically(path, safetensors.numpy.save(packed, header))


def read_arrays(path: PathLike, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            content = json.loads((file.metadata() or {}).get("revealgym", "null"))
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, ValueError, TypeError, safetensors.SafetensorError) as error:
        raise RevealError(f"cannot read {path} as a {kind} file: {error}") from error
    return _unstamped(path, kind, content), arrays


def sha256(*parts: bytes | np.ndarray) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return digest.hexdigest()


def _stamped(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": kind, "format_version": FORMAT_VERSIONS[kind], **content}


def _unstamped(path: PathLike, kind: str, content: object) -> dict[str, Any]:
    if not isinstance(content, dict) or content.pop("format", None) != kind:
        raise RevealError(f"{path} is not a revealgym {kind} file")
    version = content.pop("format_version", None)
    if version != FORMAT_VERSIONS[kind]:
        raise RevealError(
            f"{path} has format version {version}, and this revealgym reads version "
            f"{FORMAT_VERSIONS[kind]}: upgrade revealgym"
        )
    return content
