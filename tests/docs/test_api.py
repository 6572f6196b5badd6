"""Every public name, argument and flag stays. Add to public_api.json, and never take away."""

import inspect
import json
import pkgutil
import re
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import tyro

import revealgym as rg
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


def names_on_the_api_page():
    page = (TESTS.parent / "docs" / "api.md").read_text("utf-8")
    for section in re.split(r"^## ", page, flags=re.MULTILINE)[1:]:
        module = section.split("`")[1]
        constants = "".join(re.findall(r"^Constants: .*", section, re.MULTILINE))
        headings = "".join(re.findall(r"^### .*", section, re.MULTILINE))
        yield from (f"{module}:{name}" for name in re.findall(r"`(.*?)`", constants + headings))


PUBLIC = list(names_on_the_api_page())


def test_the_promised_names_are_those_of_the_api_page():
    assert {name for name in PUBLIC if "." not in name.partition(":")[2]} == set(API["parameters"])


@pytest.mark.parametrize("name", [name for name in PUBLIC if callable(pkgutil.resolve_name(name))])
def test_a_docstring_explains_each_argument_and_the_result(name):
    found = pkgutil.resolve_name(name)
    docstring = found.__doc__
    assert docstring
    if inspect.isclass(found) and issubclass(found, Exception):
        return
    signature = inspect.signature(found)
    explained = re.findall(r"^\*{0,2}(\w+): \S", dedented_arguments(docstring), re.MULTILINE)
    assert sorted(explained) == sorted(signature.parameters.keys() - {"self"})
    has_result = not inspect.isclass(found) and signature.return_annotation is not None
    assert ("Returns:" in docstring) == has_result


def dedented_arguments(docstring):
    arguments = inspect.cleandoc(docstring).partition("Args:\n")[2].partition("\n\nReturns:")[0]
    return textwrap.dedent(arguments)


@pytest.mark.slow
def test_the_api_page_is_that_of_the_docstrings():
    script = runpy.run_path(str(TESTS.parent / "scripts" / "api_page.py"))
    assert script["page"]() == script["PAGE"].read_text("utf-8"), "run `make docs`"


def test_the_front_door_offers_the_very_objects_of_their_modules():
    for name in set(rg.__all__) - {"policies"}:
        (home,) = [each for each in API["parameters"] if each.endswith(f":{name}")]
        assert getattr(rg, name) is pkgutil.resolve_name(home)
    assert set(rg.__all__) <= set(dir(rg))
    assert rg.policies.FixedK(3).k == 3
    assert not hasattr(rg, "evalute")


def test_the_front_door_loads_nothing_heavy():
    heavy = {"torch", "pandas", "scipy", "matplotlib"}
    code = f"import sys, revealgym as rg; dir(rg); rg.WAIT; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
