"""Printing lines and tables. Whatever a user's text holds, it is shown as text."""

from collections.abc import Iterable
from typing import TextIO

from clusterctl.text import Grid, Part, harmless, readable


def print_parts(parts: Iterable[Part], stream: TextIO) -> None:
    """Print lines and tables. Off a terminal there is no colour, and nothing is folded."""
    after_grid = False
    for part in parts:
        if after_grid or isinstance(part, Grid):
            print(file=stream)
        after_grid = isinstance(part, Grid)
        if isinstance(part, str):
            print(harmless(part), file=stream)
        else:
            _print_grid(part, stream)


def _print_grid(grid: Grid, stream: TextIO) -> None:
    from rich.cells import cell_len

    lines = [[readable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    wordy = [any(isinstance(row[i], str) for row in grid.rows) for i in range(len(widths))]
    if stream.isatty():
        _print_folded(harmless(grid.title), lines, widths, wordy, stream)
        return
    if grid.title:  # rich would do, but importing its tables costs a tenth of a small run
        print(harmless(grid.title), file=stream)
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = zip(line, gaps, wordy, strict=True)
        print(
            "  ".join(c + gap if left else gap + c for c, gap, left in cells).rstrip(), file=stream
        )


def _print_folded(
    title: str, lines: list[list[str]], widths: list[int], wordy: list[bool], terminal: TextIO
) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console(file=terminal)
    if title:
        console.print(Text(title, style="bold"), soft_wrap=True)
    columns = [
        Column(Text(name), justify="left" if words else "right", overflow="fold")
        for name, words in zip(lines[0], wordy, strict=True)
    ]
    tight = sum(widths) + 2 * (len(widths) - 1) > console.width
    table = Table(*columns, box=None, pad_edge=False, padding=(0, 1, 0, 0 if tight else 1))
    for line in lines[1:]:
        table.add_row(*map(Text, line))
    console.print(table)
