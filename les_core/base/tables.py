"""CSV that spreadsheets open safely."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def to_csv(table: "pd.DataFrame") -> bytes:
    # The byte-order mark makes Excel read ε and accents rightly.
    return table.map(as_text).to_csv(index=False, lineterminator="\n").encode("utf-8-sig")
