"""A plain table as HTML, which is quick on a phone, and whose cells stay text."""

from collections.abc import Container, Iterable
from html import escape


def html_table(
    heads: Iterable[object], rows: Iterable[Iterable[object]], marked: Container[int] = ()
) -> str:
    def line(cells: Iterable[object], tag: str, is_marked: bool = False) -> str:
        opening = '<tr class="marked">' if is_marked else "<tr>"
        return f"{opening}{''.join(f'<{tag}>{escape(str(c))}</{tag}>' for c in cells)}</tr>"

    body = "".join(line(row, "td", number in marked) for number, row in enumerate(rows))
    return f'<div class="rows"><table>{line(heads, "th")}{body}</table></div>'
