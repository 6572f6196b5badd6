"""A comparison of runs as a paper wants it: table.tex, table.md and comparison.pdf."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from revealgym._support.files import write_atomically
from revealgym.benchmarks.comparing import paper_figures
from revealgym.benchmarks.comparing.pairing import Comparison, Group
from revealgym.benchmarks.reports import markup, tables
from revealgym.benchmarks.reports.tables import TextTable, difference, number, with_interval
from revealgym.benchmarks.scoring.records import Results

LEGEND = (
    "± and [ ] are 95% intervals over examples and seeds, and ~ marks a difference within noise. "
    '"Better" is the share of resamples of both in which the policy leads.'
)


def caption(group: Group) -> str:
    def each_of(values: Sequence[object]) -> str:
        return " and ".join(dict.fromkeys(map(str, values)))

    records = group.records
    sentences = [
        f"{each_of([record.env_id for record in records])} with the classifier "
        f"{each_of(_classifiers_of(records))}, on "
        f"{group.record.scored} "
        f"(revealgym {each_of([record.package_version for record in records])})."
    ]
    if any(group.runs):
        sentences[0] = f"{', '.join(group.runs)}: {sentences[0]}"
    is_one_game = len({record.terms for record in records}) == 1
    sentences += [group.record.terms] if is_one_game and group.record.terms else []
    for run, record in zip(group.runs, records, strict=True):
        if record.terms and not is_one_game:
            sentences.append(f"{run}: {record.terms}")
        if record.transform:
            whose = f" of {run}" if len(records) > 1 else ""
            sentences.append(f"The examples{whose} were changed by {record.transform}.")
    names = _classifiers_of(records)
    if len(set(names)) > 1 and any(group.runs):
        sentences += [f"{run} has {name}." for run, name in zip(group.runs, names, strict=True)]
    sentences.append(f"Differences are from {group.reference}.")
    if group.reason:
        sentences.append(f"Shown apart, and not paired, because of {group.reason}.")
    sentences += [f"Left out: {name}, which {why}." for name, why in group.left_out.items()]
    sentences += tables.notes_on([group.rows[name] for name in group.shown])
    return " ".join(sentences)


def _classifiers_of(records: Sequence[Results]) -> list[str]:
    """Two networks of one class have one name, so their weights must tell them apart."""
    pairs = [(record.keywords["classifier"], record.classifier_sha256) for record in records]
    uses = Counter(name for name, _ in set(pairs))
    return [name if uses[name] == 1 else f"{name} {digest[:8]}" for name, digest in pairs]


def group_table(group: Group) -> TextTable:
    has_regret = any(group.rows[name].regret is not None for name in group.shown)
    rows = []
    for name in group.shown:
        row = group.rows[name]
        against = ["", ""] if name == group.reference else _pair(group, name, group.reference)
        rows.append(
            [
                name + tables.marks_of(row),
                str(len(row.seeds) or 1),
                with_interval(row, group.record.digits),
                *[number(row.regret, group.record.digits + 1)] * has_regret,
                number(row.accuracy, 3),
                tables.price(row.mean_revealed),
                *against,
            ]
        )
    scores = ["reward", *["regret"] * has_regret, "accuracy", "seen"]
    return TextTable(["policy", "seeds", *scores, "difference", "better"], rows)


def pair_table(group: Group) -> TextTable:
    """Every two policies, with the leader first. The intervals hold all at once."""
    ranked = sorted(group.shown, key=lambda name: -group.rows[name].mean_reward)
    rows = [
        [name, other, *_pair(group, name, other, True)] for name, other in combinations(ranked, 2)
    ]
    return TextTable(["policy", "against", "difference", "better"], rows, text_columns=2)


def latex_of(groups: Sequence[Group]) -> str:
    lines = [r"% Needs \usepackage{booktabs}."]
    for group in groups:
        # One table drops into a paper's own float. Several need their captions to be told apart.
        text = markup.latex_text(caption(group))
        lines.append(f"% \\caption{text}" if len(groups) == 1 else f"\\par {text}\\par")
        lines.append(markup.latex_table(group_table(group)))
    return "\n".join(lines) + "\n"


def write_paper(comparison: Comparison, out: Path) -> None:
    markdown = []
    for group in comparison.groups:
        markdown.append(markup.markdown_text(caption(group)))
        markdown.append(markup.markdown_table(group_table(group)))
    write_atomically(out / "table.tex", latex_of(comparison.groups))
    write_atomically(out / "table.md", "\n\n".join([*markdown, LEGEND]) + "\n")
    write_atomically(out / "comparison.pdf", paper_figures.as_pdf(comparison.groups))


def as_percent(share: float) -> str:
    """A finite number of resamples can never show certainty."""
    if share > 0.99:
        return ">99%"
    return "<1%" if share < 0.01 else f"{share:.0%}"


def _pair(group: Group, name: str, other: str, simultaneous: bool = False) -> list[str]:
    resampling = group.resampling
    gap = difference(resampling.difference(name, other, simultaneous), group.record.digits)
    return [gap, as_percent(resampling.chance_better(name, other, simultaneous))]
