"""The `revealgym` command. Each subcommand is a dataclass of flags with a `run`."""

import importlib
import io
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tyro

from revealgym import __version__
from revealgym._support.files import user_path
from revealgym._support.naming import working_folder_importable
from revealgym._support.runs import Terminated, interruptible
from revealgym.errors import RevealError

# By module and class, so that a command imports only what it needs.
COMMANDS = {
    "benchmark": ("benchmark", "Benchmark"),
    "compare": ("compare", "Compare"),
    "play": ("play", "Play"),
    "train-agent": ("training", "TrainAgent"),
    "train-classifier": ("training", "TrainClassifier"),
    "sweep": ("sweep", "Sweep"),
    "suite": ("suite", "Suite"),
    "study": ("study", "Study"),
    "leaderboard": ("leaderboard", "Leaderboard"),
    "speed": ("speed", "Speed"),
    "cache": ("cache", "Cache"),
}
DESCRIPTION = "When has a classifier seen enough? `revealgym --version` prints the version."


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if arguments == ["--version"]:
        print(f"revealgym {__version__}")
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack "±", or a user's alphabet
    try:
        with working_folder_importable(), warnings.catch_warnings(), interruptible():
            warnings.showwarning = _show_warning
            _with_home_folders(_parse(arguments)).run()
    except (RevealError, OSError) as error:
        sys.exit(f"revealgym: {error}")
    except MemoryError as error:
        sys.exit(f"revealgym: out of memory ({error}): raise --pixels-per-step, or set --limit")
    except KeyboardInterrupt as interruption:
        print("revealgym: interrupted", file=sys.stderr)
        sys.exit(143 if isinstance(interruption, Terminated) else 130)


def _show_warning(message: Warning | str, *where: object, **more: object) -> None:
    print(f"revealgym: warning: {message}", file=sys.stderr)


def _with_home_folders(command: Any) -> Any:
    """A shell leaves the ~ of --out=~/runs as it is."""
    paths = {name: value for name, value in vars(command).items() if isinstance(value, Path)}
    return replace(command, **{name: user_path(path) for name, path in paths.items()})


def command_class(name: str) -> Any:
    module, attribute = COMMANDS[name]
    return getattr(importlib.import_module(f"revealgym.benchmarks.cli.{module}"), attribute)


def _parse(arguments: list[str]) -> Any:
    name, *flags = arguments
    if name in COMMANDS:
        return tyro.cli(command_class(name), prog=f"revealgym {name}", args=flags)
    everything = {name: command_class(name) for name in COMMANDS}
    return tyro.extras.subcommand_cli_from_dict(
        everything, prog="revealgym", description=DESCRIPTION, args=arguments
    )
