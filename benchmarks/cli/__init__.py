"""The `revealgym` command. Each subcommand is a dataclass of flags with a `run`."""

import argparse
import importlib
import io
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from revealgym import __version__
from revealgym._support.files import user_path
from revealgym._support.interrupts import Terminated, interruptible
from revealgym._support.naming import working_folder_importable
from revealgym.errors import RevealError

# The module, the class and a summary, so that a command imports only what it needs.
COMMANDS = {
    "benchmark": ("benchmark", "BenchmarkCommand", "score stopping policies, and write a report"),
    "compare": ("compare", "CompareCommand", "turn finished runs into a paper's table and figures"),
    "scorecard": ("scorecard", "ScorecardCommand", "put methods side by side on the nine tasks"),
    "play": ("play", "PlayCommand", "play in the terminal, or watch a policy"),
    "train-agent": ("training", "TrainAgentCommand", "train a PPO or DQN agent"),
    "train-classifier": (
        "training",
        "TrainClassifierCommand",
        "train a classifier on your own data",
    ),
    "sweep": ("sweep", "SweepCommand", "score policies against a budget, or a price of time"),
    "suite": ("suite", "SuiteCommand", "benchmark a folder of data sets, and rank the policies"),
    "study": ("study", "StudyCommand", "study how classifiers cope with masked images"),
    "cache": ("cache", "CacheCommand", "show or clear the cache of traces and fits"),
    "leaderboard": (
        "leaderboard",
        "LeaderboardCommand",
        "train and score everything on FashionMNIST",
    ),
    "speed": ("speed", "SpeedCommand", "time each fast path beside its baseline"),
}
MAINTAINERS = ("leaderboard", "speed")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the `revealgym` command. Bad input ends it with `SystemExit` and a message.

    Args:
        arguments: The words after "revealgym". By default, those of this process.
    """
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if arguments[0] == "--version":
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
        sys.exit(f"revealgym: out of memory ({error}): use fewer examples, steps or environments")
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
    module, attribute, _ = COMMANDS[name]
    return getattr(importlib.import_module(f"revealgym.benchmarks.cli.{module}"), attribute)


def _parse(arguments: list[str]) -> Any:
    parser = argparse.ArgumentParser(
        "revealgym",
        description="When has a classifier seen enough?",
        epilog="for maintainers:\n"
        + "".join(f"    {name:<18}{COMMANDS[name][2]}\n" for name in MAINTAINERS)
        + "\n`revealgym COMMAND --help` lists a command's flags, and --version the version.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(
        title="commands", dest="name", metavar="COMMAND", required=True
    )
    for name, (*_, summary) in COMMANDS.items():
        if name in MAINTAINERS:
            commands.add_parser(name)
        else:
            commands.add_parser(name, help=summary)
    name = parser.parse_args(arguments[:1]).name
    import tyro  # slow to import

    from revealgym.benchmarks.cli.help import grouped

    command = command_class(name)
    if {"-h", "--help"} & set(arguments):
        command = grouped(command)
    return tyro.cli(command, prog=f"revealgym {name}", args=arguments[1:])
