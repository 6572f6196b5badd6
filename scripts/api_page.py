"""Write docs/api.md from the docstrings."""

import inspect
import pkgutil
import re
from pathlib import Path

import revealgym
from revealgym import policies
from revealgym._support.files import write_atomically

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
INTRODUCTION = """# The Python API

A program that uses the names on this page, the environment ids and
[the commands' flags](commands.md) keeps working in later releases. A release may add arguments, and
may correct a wrong result, which [the changelog](../CHANGELOG.md) then says. Every other name is
internal and may move. This page is generated from the docstrings, so `help()` shows the same.

After `import revealgym as rg`, the common names need no other import: {}."""
PUBLIC = {
    "revealgym": "ENV_IDS TASKS __version__",
    "revealgym.benchmarks": "evaluate benchmark Run compare Comparison sweep Sweep Scorecard "
    "Result regret hindsight paired_intervals",
    "revealgym.game": "make_game Game",
    "revealgym.data": "load_dataset from_arrays from_series from_table from_traces diagnosis "
    "cube_nm Dataset SeriesDataset TraceDataset SPLITS",
    "revealgym.policies": " ".join(policies.__all__),
    "revealgym.policies.agents": "train_agent AgentConfig",
    "revealgym.rewards": "PixelsLeft Cost Reward",
    "revealgym.rules": "Rules WAIT COMMIT FIRST_PATCH",
    "revealgym.observations": "probabilities_of masked_patches_of revealed_of step_of FRACTION TOP "
    "MARGIN ENTROPY HELD COLUMN FEATURES",
    "revealgym.classifiers": "load_classifier Classifier SHIPPED",
    "revealgym.classifiers.training": "train_classifier",
    "revealgym.classifiers.recipes": "Recipe Masking",
    "revealgym.classifiers.augmentation": "RandomMask",
    "revealgym.sb3": "make_vec_env RevealVecEnv",
    "revealgym.envs.single": "RevealEnv",
    "revealgym.envs.vector": "RevealVectorEnv",
    "revealgym.errors": "RevealError RevealWarning",
    "revealgym.benchmarks.study": "study_rows row_predictions study_fill study_masking "
    "study_early_exit study_noise",
    "revealgym.benchmarks.cli": "main",
}
MEMBERS = {
    "Run": "table episodes plot to_latex save policy_of",
    "Scorecard": "add table summary plot to_latex",
    "Sweep": "table summary plot to_latex save",
    "Comparison": "table pairs",
    "Result": "mean_reward accuracy mean_revealed correct",
    "Game": "on transformed traces",
    "Dataset": "split summary",
    "Policy": "reset",
    "Stream": "feed finish reset probabilities revealed wanted wanted_columns save load",
    "Reward": "pay",
    "Classifier": "classify trace",
}
ARGUMENT = re.compile(r"^    (\*{0,2}\w+): ", re.MULTILINE)


def call_of(name: str, member: object) -> str:
    """Its name, with the arguments and their short defaults."""
    if not callable(member) or (inspect.isclass(member) and issubclass(member, Exception)):
        return name
    parts = []
    for parameter in inspect.signature(member).parameters.values():
        default = repr(parameter.default)
        if parameter.kind == parameter.VAR_KEYWORD:
            parts.append(f"**{parameter.name}")
        elif parameter.default is parameter.empty:
            parts.append(parameter.name)
        else:
            is_short = len(default) < 24 and "<" not in default
            parts.append(f"{parameter.name}={default if is_short else '...'}")
    return f"{name}({', '.join(part for part in parts if part != 'self')})"


def as_markdown(docstring: str) -> str:
    text, _, returns = docstring.partition("\n\nReturns:\n")
    text, _, arguments = text.partition("\n\nArgs:\n")
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]
    _, *pieces = ARGUMENT.split(arguments)
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    if items := [f"- `{name}`: {' '.join(about.split())}" for name, about in pairs]:
        paragraphs.append("\n".join(items))
    if returns:
        paragraphs.append(f"**Returns:** {' '.join(returns.split())}")
    return "\n\n".join(paragraphs)


def section_of(module: str, names: list[str]) -> list[str]:
    found = {name: pkgutil.resolve_name(f"{module}:{name}") for name in names}
    parts = [f"## `{module}`"]
    if constants := [f"`{name}`" for name, each in found.items() if not callable(each)]:
        parts.append(f"Constants: {', '.join(constants)}.")
    for name in [name for name in names if callable(found[name])]:
        members = {f"{name}.{m}": getattr(found[name], m) for m in MEMBERS.get(name, "").split()}
        for title, member in ({name: found[name]} | members).items():
            parts.append(f"### `{title}`")
            if (call := call_of(title, member)) != title:
                parts.append(f"`{call}`")
            parts.append(as_markdown(inspect.getdoc(member)))
    return parts


def page() -> str:
    parts = [INTRODUCTION.format(", ".join(f"`rg.{name}`" for name in revealgym.__all__))]
    for module, names in PUBLIC.items():
        parts += section_of(module, names.split())
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    write_atomically(PAGE, page())
