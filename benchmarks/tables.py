"""Figures as the docs show them."""

from __future__ import annotations

from collections.abc import Mapping


def figure(value: float) -> str:
    """Three significant digits or more, with no exponent."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def print_table(corner: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    columns = list(next(iter(rows.values())))
    print(f"| {corner} | {' | '.join(columns)} |\n{'|---' * (1 + len(columns))}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(figure(row[column]) for column in columns)} |", flush=True)
