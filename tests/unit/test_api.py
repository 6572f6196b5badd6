"""Every public name, argument and flag stays. Add to public_api.json, and never take away."""

import inspect
import json
import pkgutil
import re
from pathlib import Path

import pytest
import tyro

from revealgym.benchmarks.cli import command_class

TESTS = Path(__file__).parent.parent
API = json.loads((TESTS / "public_api.json").read_text())


@pytest.mark.parametrize(("name", "promised"), API["parameters"].items())
def test_a_name_keeps_its_arguments_in_their_order(name, promised):
    found = pkgutil.resolve_name(name)
    if promised:
        parameters = inspect.signature(found).parameters
        assert list(parameters)[: len(promised)] == promised
        added = list(parameters.values())[len(promised) :]
        assert [p.name for p in added if p.default is p.empty and p.kind != p.VAR_KEYWORD] == []


@pytest.mark.parametrize(("command", "promised"), API["flags"].items())
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_command_keeps_its_flags(command, promised):
    script = tyro.extras.get_parser(command_class(command))
    assert set(promised) <= {flag for action in script._actions for flag in action.option_strings}


def test_the_api_page_lists_every_name():
    page = (TESTS.parent / "docs" / "api.md").read_text("utf-8")
    rows = dict(re.findall(r"^\| `(revealgym[\w.]*)` \|(.*)", page, re.MULTILINE))
    names = [name.split(":") for name in API["parameters"]]
    assert [name for module, name in names if f"`{name}`" not in rows[module]] == []
