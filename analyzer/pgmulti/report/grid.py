"""Tables whose columns line up."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from pgmulti.report.terminal import Paint, display_width


class Grid(NamedTuple):
    """A table of text. `numeric` has the positions of the columns that are set flush right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Container[int] = ()


def padded(cells: Sequence[str], widths: Sequence[int], numeric: Container[int]) -> Iterator[str]:
    for position, (cell, width) in enumerate(zip(cells, widths, strict=True)):
        pad = " " * (width - display_width(cell))
        yield pad + cell if position in numeric else cell + pad


def aligned(grid: Grid, paint: Paint) -> Iterator[str]:
    widths = [max(map(display_width, column)) for column in zip(grid.header, *grid.rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        return "  ".join(padded(cells, widths, grid.numeric)).rstrip()

    yield paint("strong", line(grid.header))
    yield from map(line, grid.rows)
