"""Sets tables in LaTeX, within the width of a page."""

from collections.abc import Iterator, Sequence

import attrs
from rich.cells import cell_len

from macrogrid_plugins.reports import tex_text
from macrogrid_plugins.reports.printed import Column, Entry, Table
from macrogrid_plugins.reports.tex_text import escaped

#: In characters: the width of a line, the gap between columns, and the least for folded text.
LINE, GAP, NARROWEST = 102, 2, 12

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{array,booktabs,longtable,iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\else
  \usepackage{fontspec}
\fi
\setlength{\parindent}{0pt}
\setlength{\LTcapwidth}{\linewidth}
"""


def document(title: str, paragraphs: Sequence[str], body: str) -> str:
    body = "\n\n".join([rf"\section*{{{escaped(title)}}}", *map(escaped, paragraphs), body])
    fonts = tex_text.fonts_for(body)
    return f"{_PREAMBLE}{fonts}\\begin{{document}}\n{body}\\end{{document}}\n"


def fragment(remarks: Sequence[str], body: str) -> str:
    lines = ["Needs \\usepackage{array,booktabs,longtable}.", *remarks]
    return "".join(f"% {line}\n" for line in lines) + tex_text.stand_ins_for(body) + body


def table(whole: Table) -> str:
    """A table too wide for the page becomes several, which repeat its keys."""
    if not whole.columns:
        return ""
    parts = [attrs.evolve(whole, values=some) for some in _that_fit(whole)]
    titles = [whole.title] + [f"{whole.title} (continued)"] * (len(parts) - 1)
    return "\n".join(map(_set, parts, titles))


def _width(column: Column) -> int:
    """Capitals are wider than other letters and than digits."""
    texts = {column.head, *(entry.text + entry.mark for entry in column.entries)}
    return max(cell_len(text) + sum(map(str.isupper, text)) // 2 for text in texts)


def _least(column: Column) -> int:
    return GAP + (_width(column) if column.numeric else min(_width(column), 2 * NARROWEST))


def _that_fit(whole: Table) -> Iterator[list[Column]]:
    room, taken = LINE - min(sum(map(_least, whole.keys)), LINE // 2), list[Column]()
    for column in whole.values:
        if taken and sum(map(_least, [*taken, column])) > room:
            yield taken
            taken = []
        taken.append(column)
    yield taken


def _layout(columns: Sequence[Column]) -> str:
    """The widest columns of text are folded, to the greatest width at which all fit."""
    widths = [(_width(column), column.numeric) for column in columns]

    def total(most: int) -> int:
        return sum(GAP + (width if numeric else min(width, most)) for width, numeric in widths)

    most = next((most for most in range(LINE, NARROWEST, -1) if total(most) <= LINE), NARROWEST)
    folded = rf">{{\raggedright\arraybackslash}}p{{{most / LINE:.3f}\linewidth}}"
    return "".join("r" if numeric else folded if width > most else "l" for width, numeric in widths)


def _set(one: Table, title: str) -> str:
    columns = one.columns
    longest = [max((entry.mark for entry in c.entries), key=len, default="") for c in columns]

    def line(entries: Sequence[Entry]) -> str:
        return " & ".join(map(_entry, entries, columns, longest)) + r" \\"

    head = [r"\toprule", line([Entry(column.head) for column in columns]), r"\midrule"]
    rows = [r"\addlinespace " * (at in one.opens) + line(row) for at, row in enumerate(one.rows)]
    notes = [rf"\noindent{{\footnotesize {escaped(note)}\par}}" for note in one.notes]
    lines = [
        r"\begingroup\small\setlength{\tabcolsep}{4pt}",
        rf"\begin{{longtable}}{{{_layout(columns)}}}",
        rf"\caption{{{escaped(title)}}} \\",
        *[*head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"],
        *rows,
        r"\end{longtable}",
        *([r"\vspace{-\LTpost}\smallskip", *notes, r"\bigskip"] if notes else []),
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _entry(entry: Entry, column: Column, longest_mark: str) -> str:
    text = escaped(entry.text)
    if column.numeric:
        text = tex_text.with_minus_signs(text)
    if entry.strong:
        text = rf"\textbf{{{text}}}"
    if not longest_mark:
        return text
    mark = rf"\rlap{{\textsuperscript{{{escaped(entry.mark)}}}}}" if entry.mark else ""
    return rf"{text}{mark}\hspace*{{{0.4 * len(longest_mark):.1f}em}}"
