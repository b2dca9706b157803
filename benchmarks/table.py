"""How figures are printed beside their baselines."""

import statistics
from collections.abc import Mapping, Sequence


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0]


def heading(title: str, *columns: str) -> None:
    print()
    _line(title, columns)


def row(name: str, *cells: str | float) -> None:
    _line(f"  {name}", [cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells])


def halves(title: str, tuning: Mapping[str, list[float]], held_out: Mapping[str, list[float]]) -> None:
    """The mean of each figure in either half of a benchmark, and in both."""
    print(f"\n{title:<60}{'tuning':>10}{'held out':>10}{'all':>10}")
    for name in tuning:
        means = map(statistics.fmean, (tuning[name], held_out[name], tuning[name] + held_out[name]))
        print("  {:<58}{:>10.3f}{:>10.3f}{:>10.3f}".format(name, *means), flush=True)


def times(seconds: Sequence[float]) -> tuple[str, str]:
    """The median and the 95th percentile."""
    return f"{statistics.median(seconds) * 1e3:,.0f} ms", f"{p95(seconds) * 1e3:,.0f} ms"


def _line(first: str, cells: Sequence[str]) -> None:
    print(f"{first:<48}" + "".join(f"{cell:>12}" for cell in cells), flush=True)
