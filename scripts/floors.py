"""Print the lowest declared version of every dependency, as pins for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["parquet"]:
    print(requirement.replace(">=", "=="))
