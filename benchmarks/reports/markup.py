"""Tables in LaTeX and Markdown, in which a user's names stay text."""

import re
from collections.abc import Callable

from revealgym.benchmarks.reports.tables import TextTable
from revealgym.rendering.scene import printable

IN_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"\\texttt{{\\char{ord(letter)}}}" for letter in "\"'`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "α": r"$\alpha$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "¶": r"\P{}",
    "×": r"$\times$",
}


def latex_text(text: str) -> str:
    """Braces keep a leading [ or * from joining the line break before it, and -- from a dash."""
    return "{" + re.sub("-(?=-)", "-{}", "".join(map(_latex_letter, printable(text)))) + "}"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!:@])", r"\\\1", printable(text))


def latex_table(table: TextTable) -> str:
    """Needs the booktabs package."""
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(table, latex_text, _latex_number))
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    lines = [f"\\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def markdown_table(table: TextTable) -> str:
    header, *rows = _cells(table, markdown_text, str)
    return TextTable(header, rows, table.text_columns).as_text("pipe")


def _cells(
    table: TextTable, text: Callable[[str], str], number: Callable[[str], str]
) -> list[list[str]]:
    split = table.text_columns
    rows = [[*map(text, row[:split]), *map(number, row[split:])] for row in table.rows]
    return [list(map(text, table.header)), *rows]


def _latex_number(cell: str) -> str:
    symbols = {"±": r"\pm", "~": r"\,{\sim}", "%": r"\%", ">": "{>}", "<": "{<}", "[": r"\;["}
    return f"${''.join(symbols.get(letter, letter) for letter in cell)}$" if cell else ""


def _latex_letter(letter: str) -> str:
    if letter in IN_LATEX or letter.isascii() or letter in "áàâäçéèêëíìîïñóòôöúùûüßÄÉÖÜ":
        return IN_LATEX.get(letter, letter)
    # XeLaTeX and LuaLaTeX take any letter. pdfLaTeX would stop at it, so there it shows its code.
    return f"\\ifdefined\\Umathcode {letter}\\else[U+{ord(letter):04X}]\\fi{{}}"
