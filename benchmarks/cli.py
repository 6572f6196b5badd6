"""The `revealgym` command."""

import io
import sys
from collections.abc import Sequence
from typing import Any

import tyro

from revealgym import __version__
from revealgym.benchmarks.commands.benchmark import Benchmark, Leaderboard
from revealgym.benchmarks.commands.play import Play
from revealgym.benchmarks.commands.speed import Cache, Speed
from revealgym.benchmarks.commands.study import Study
from revealgym.benchmarks.commands.training import TrainAgent, TrainClassifier
from revealgym.errors import RevealError

COMMANDS: dict[str, Any] = {
    "benchmark": Benchmark,
    "play": Play,
    "train-agent": TrainAgent,
    "train-classifier": TrainClassifier,
    "study": Study,
    "leaderboard": Leaderboard,
    "speed": Speed,
    "cache": Cache,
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
        command = tyro.extras.subcommand_cli_from_dict(
            COMMANDS, prog="revealgym", description=DESCRIPTION, args=arguments
        )
        command.run()
    except (RevealError, OSError) as error:
        sys.exit(f"revealgym: {error}")
    except KeyboardInterrupt:
        print("revealgym: interrupted", file=sys.stderr)
        sys.exit(130)
