"""Paths, atomic writes and hashes."""

import hashlib
import os
import uuid
from pathlib import Path

import numpy as np

PathLike = str | os.PathLike[str]

ASSETS = Path(__file__).parent.parent / "assets"


def user_path(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111, as Path's fails on an unknown user


def cache_folder() -> Path | None:
    """The folder for traces and downloads, or None if REVEALGYM_CACHE is "off"."""
    setting = os.environ.get("REVEALGYM_CACHE")
    if not setting:
        import platformdirs  # a deployed policy does without it

        return platformdirs.user_cache_path("revealgym")
    return None if setting.lower() in ("off", "0") else user_path(setting)


def write_atomically(path: PathLike, content: bytes | str) -> None:
    """Leave either the old file or the whole new one, whatever happens."""
    path = user_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:  # a full disk names no file, and a failed rename names the draft
        raise type(error)(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """What a process left that was killed within `write_atomically`."""
    for draft in folder.glob(".*." + "[0-9a-f]" * 32):
        draft.unlink()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256(*parts: bytes | np.ndarray) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return digest.hexdigest()
