"""Error against bone count, as SVG."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from .markup import Html, figure, tag

WIDTH, HEIGHT = 520, 300
LEFT, RIGHT, TOP, BOTTOM = 46, 506, 22, 256
SERIES = {"merged": "merged_rms_pct", "ours": "rms_pct"}


def budget_chart(budgets: Sequence[dict[str, Any]], chosen: int) -> Html:
    fewest, most = budgets[0]["bones"], budgets[-1]["bones"]
    ticks = _ticks(max(budget[key] for budget in budgets for key in SERIES.values()))

    def x(bones: float) -> float:
        return round(LEFT + 12 + (RIGHT - LEFT - 24) * (bones - fewest) / max(most - fewest, 1), 1)

    def y(error: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * error / ticks[-1], 1)

    def marks() -> Iterator[Html]:
        for tick in ticks:
            yield tag("line.rule", x1=LEFT, x2=RIGHT, y1=y(tick), y2=y(tick))
            yield tag("text", f"{figure(tick)}%", x=LEFT - 6, y=y(tick) + 4, text_anchor="end")
        for bones in _ticks(most - fewest, fewest):
            if bones <= most and bones % 1 == 0:
                yield tag("text", int(bones), x=x(bones), y=BOTTOM + 18)
        yield tag("text", "bones", x=(LEFT + RIGHT) / 2, y=HEIGHT - 6)
        yield tag("line.chosen", x1=x(chosen), x2=x(chosen), y1=TOP - 4, y2=BOTTOM)
        yield tag("text", "this build", x=x(chosen), y=TOP - 10)
        for series, key in SERIES.items():
            line = " ".join(f"{x(budget['bones'])},{y(budget[key])}" for budget in budgets)
            yield tag(f"polyline.{series}", points=line)
            for budget in budgets:
                hint = tag("title", f"{budget['bones']} bones: {figure(budget[key])}%")
                yield tag(f"circle.{series}", hint, cx=x(budget["bones"]), cy=y(budget[key]), r=4)

    box = f"0 0 {WIDTH} {HEIGHT}"
    return tag("svg.chart", marks(), viewBox=box, role="img", aria_label="Error against bones")


def _ticks(span: float, start: float = 0) -> list[float]:
    """Round numbers from `start` until the span is covered."""
    span = max(span, 0.01)
    power = 10 ** math.floor(math.log10(span / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= span / 6)
    return [n * step for n in range(math.ceil(start / step), math.ceil((start + span) / step) + 1)]
