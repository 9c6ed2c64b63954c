"""HTML in which text stays text: only what `tag` makes is left unescaped."""

import html
from collections.abc import Iterable, Sequence


class Html(str):
    """Markup, as opposed to text."""


def join(*children: object) -> Html:
    """Text, markup and lists of them, one after another. None is left out."""

    def piece(child: object) -> str:
        if isinstance(child, Html):
            return child
        if isinstance(child, Iterable) and not isinstance(child, str):
            return join(*child)
        return "" if child is None else html.escape(str(child))

    return Html("".join(map(piece, children)))


def tag(selector: str, /, *children: object, **attributes: object) -> Html:
    """`tag("td.number", 3, data_fall=1)` is `<td class="number" data-fall="1">3</td>`."""
    name, *classes = selector.split(".")
    written = "".join(
        f' {key.replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in {"class": " ".join(classes) or None, **attributes}.items()
        if value is not None
    )
    return Html(f"<{name}{written}>{join(*children)}</{name}>")


def table(headings: Sequence[object], rows: Iterable[Sequence[object]], numbers: int = 0) -> Html:
    """A table whose last `numbers` columns are set to the right."""

    def row(cell: str, values: Sequence[object]) -> Html:
        first = len(headings) - numbers
        kinds = [cell if column < first else f"{cell}.number" for column in range(len(values))]
        return tag("tr", map(tag, kinds, values))

    body = tag("tbody", (row("td", values) for values in rows))
    return tag("div.table", tag("table", tag("thead", row("th", headings)), body), tabindex=0)


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def figure(value: float) -> str:
    """Three digits, never with an exponent."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{float(f'{value:.3g}'):.5f}".rstrip("0").rstrip(".")
