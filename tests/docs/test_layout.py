"""Imports run one way, and the package installs outside the checkout."""

import ast
import json
import os
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = {
    "revealgym": "revealgym",
    "policies": "revealgym.policies",
    "benchmarks": "revealgym.benchmarks",
}


def imports():
    """For each module: its layer, and the modules of this package that it imports."""
    trees = {}
    for layer, (folder, package) in enumerate(LAYERS.items()):
        for path in (ROOT / folder).rglob("*.py"):
            parts = path.relative_to(ROOT / folder).with_suffix("").parts
            name = ".".join([package, *parts]).removesuffix(".__init__")
            trees[name] = layer, ast.parse(path.read_text("utf-8"))
    del trees["revealgym.__main__"]  # only starts the command line
    front_door = trees["revealgym"][1]  # it offers names of every layer, on first use
    front_door.body = [node for node in front_door.body if not isinstance(node, ast.If)]
    found = {}
    for name, (layer, tree) in trees.items():
        names = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                full = [f"{node.module}.{alias.name}" for alias in node.names]
                names |= {each if each in trees else node.module for each in full}
        assert not {each.split(".")[0] for each in names} & {"policies", "benchmarks"}
        found[name] = layer, names & set(trees)
    return found


@pytest.mark.slow
def test_imports_run_one_way():
    modules = imports()
    upward = [(a, b) for a, (layer, used) in modules.items() for b in used if modules[b][0] > layer]
    assert not upward
    order = list(
        TopologicalSorter({name: used for name, (_, used) in modules.items()}).static_order()
    )
    assert order.index("revealgym.rules") < order.index("revealgym.benchmarks.cli.benchmark")


@pytest.mark.parametrize("route", ["wheel", "git"])
@pytest.mark.slow
def test_an_install_runs_beside_a_users_own_policies_module(route, tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    ignored = shutil.ignore_patterns(".*", "out", "build", "dist", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, source, symlinks=True, ignore=ignored)
    if route == "wheel":
        for link in ("policies", "benchmarks"):  # as in a clone that has no symlinks
            (source / "revealgym" / link).unlink()
        subprocess.check_call([sys.executable, "-m", "build", "--no-isolation", source])
        (target,) = (source / "dist").glob("*.whl")
        assert target.stat().st_size < 25e6
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in ("init -q", "add .", "commit -qm test"):
            subprocess.check_call([*git, *step.split()])
        target = f"git+{source.as_uri()}"
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.check_call(
        [sys.executable, "-m", "pip", "install", *offline, "--target", site, target]
    )

    work.mkdir()
    (work / "policies.py").write_text(
        f"import revealgym\nassert revealgym.__file__.startswith({str(site)!r})\n"
        "def at_once(observations):\n    return observations[:, 0] >= 0\n"
    )
    command = [
        sys.executable,
        "-m",
        "revealgym",
        "benchmark",
        "--limit=32",
        "--policy=policies:at_once",
    ]
    subprocess.check_call(command, cwd=work, env=os.environ | {"PYTHONPATH": str(site)})
    *_, ppo, own = json.loads((work / "out/benchmark/results.json").read_text())["policies"]
    assert (ppo["name"], own["mean_revealed"]) == ("ppo", 0)


@pytest.mark.slow
def test_the_root_of_a_clone_without_symlinks_imports(tmp_path):
    for folder in LAYERS:
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    for name in ("policies", "benchmarks"):  # git writes a link's target into a plain file
        (tmp_path / "revealgym" / name).unlink()
        (tmp_path / "revealgym" / name).write_text(f"../{name}")
    code = "import revealgym.benchmarks, revealgym.policies as found; print(found.__file__)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert Path(printed.strip()) == tmp_path / "policies" / "__init__.py"
