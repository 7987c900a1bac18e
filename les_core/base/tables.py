"""Tables as files: CSV that spreadsheets open safely, and LaTeX."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def to_csv(table: pd.DataFrame) -> bytes:
    # The byte-order mark makes Excel read ε and accents rightly.
    return table.map(as_text).to_csv(index=False, lineterminator="\n").encode("utf-8-sig")


def to_latex(table: pd.DataFrame, caption: str = "") -> bytes:
    """A booktabs table that pdfLaTeX accepts, with every cell kept as text."""

    def line(cells: Iterable[object]) -> str:
        # After a line break, LaTeX would read a leading [ or * as an option of that break.
        return "{}" + " & ".join(map(_latex_text, cells)) + r" \\"

    columns = "".join("r" if kind.kind in "if" else "l" for kind in table.dtypes)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.columns), r"\midrule"]
    lines += [*map(line, table.itertuples(index=False)), r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, *(["", _latex_text(caption)] if caption else []), ""]).encode()


def _latex_text(cell: object) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if cell is None or isinstance(cell, float):
        return "--" if cell is None or math.isnan(cell) else f"{cell:.3f}"
    # pdfLaTeX stops at a letter that its fonts lack, as most beyond Latin ones are.
    return unicode_to_latex(" ".join(str(cell).split()), unknown_char_policy="unihex")


def with_intervals(
    table: pd.DataFrame, kept: Sequence[str], titles: Mapping[str, str]
) -> pd.DataFrame:
    """The kept columns, and each titled figure that the table has as one cell with its interval."""

    def cells(name: str) -> list[str]:
        bounds = [column for column in (f"{name}_low", f"{name}_high") if column in table]
        return [interval_text(name, *row) for row in table[[name, *bounds]].to_numpy()]

    return table[list(kept)].assign(
        **{t: cells(name) for name, t in titles.items() if name in table}
    )


def interval_text(name: str, value: float, *bounds: float) -> str:
    """Such as 0.990 (0.984–0.994), or 95.0% (93.4–96.3)."""
    if math.isnan(value):
        return "–"
    if name == "unchanged":
        return f"{value:,.0f}"
    figure = bounds_text(name, value) + "%" * _is_rate(name)
    return f"{figure} ({bounds_text(name, *bounds)})" if bounds else figure


def bounds_text(name: str, *bounds: float) -> str:
    return "–".join(f"{100 * each:.1f}" if _is_rate(name) else f"{each:.3f}" for each in bounds)


def _is_rate(name: str) -> bool:
    return "auc" not in name and name != "separation"


def whole_percents(value: Any, low: Any, high: Any) -> np.ndarray:
    """The bounds are rounded outwards, so that no interval looks surer than it is."""
    scaled = np.round(100 * np.array([value, low, high]), 6)
    return np.array([scaled[0].round(), np.floor(scaled[1]), np.ceil(scaled[2])], int)
