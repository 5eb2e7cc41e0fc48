"""One table, as text, Markdown, LaTeX and CSV."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from mitags.escaping import for_terminal, spreadsheet

_LATEX = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
}
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)")


@dataclass
class Table:
    """The first column names the rows. Floats show `digits` decimals, and None shows nothing."""

    header: list[str]
    rows: list[list[Any]]
    notes: list[str] = field(default_factory=list)
    digits: int = 2

    def lines(self) -> Iterator[str]:
        for row in self._aligned(str):
            yield "  ".join(row).rstrip()
        if self.notes:
            yield from ["", *map(for_terminal, self.notes)]

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)

        header, *rows = self._aligned(escape)
        rule = ["-" * cell_len(cell) for cell in header]
        rule[1:] = [dashes[1:] + ":" for dashes in rule[1:]]
        table = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
        return table + "".join(f"\n{escape(note)}\n" for note in self.notes)

    def latex(self) -> str:
        """Needs the booktabs package."""
        escapes = str.maketrans(_LATEX)
        cells = self._aligned(lambda text: text.translate(escapes))
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        begin = r"\begin{tabular}{l" + "r" * (len(self.header) - 1) + "}"
        lines = [begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        return "\n".join([*lines, *(f"% {for_terminal(note)}" for note in self.notes)]) + "\n"

    def csv(self) -> str:
        return spreadsheet([self.header, *self.rows], ",")

    def write(self, directory: Path) -> None:
        for suffix, text in (("md", self.markdown()), ("tex", self.latex()), ("csv", self.csv())):
            (directory / f"table.{suffix}").write_text(text, "utf-8")

    def _aligned(self, escape: Callable[[str], str]) -> list[list[str]]:
        rows = [[escape(self._text(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(3, *map(cell_len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            for at, cell in enumerate(row):
                gap = " " * (widths[at] - cell_len(cell))
                row[at] = gap + cell if at else cell + gap
        return rows

    def _text(self, cell: object) -> str:
        if isinstance(cell, float):
            return f"{cell:.{self.digits}f}"
        return "" if cell is None else for_terminal(str(cell))
