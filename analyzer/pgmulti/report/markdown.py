"""Markdown's code spans and tables, in which users' text stays text."""

import re
from collections.abc import Iterator

from pgmulti.report.grid import Grid, padded
from pgmulti.report.terminal import display_width, printable

# A word, a number or a percentage, with its brackets and punctuation.
_PLAIN_WORD = r"""[("']*(?:[A-Za-z]+(?:[-'][A-Za-z]+)*[0-9]*|[0-9]+(?:[,.][0-9]+)*%?)[)"',.;:]*"""


def code(text: str) -> str:
    """Nothing in a code span is markup, a link or a mention."""
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * (len(fence) > 1 or text != text.strip())
    return f"{fence}{pad}{text}{pad}{fence}"


def block(language: str, line: str) -> tuple[str, str, str]:
    """A fenced block of one line."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", line))])
    return fence + language, printable(line), fence


def prose(sentence: str) -> str:
    """A sentence that may hold users' names. All but its plain words are code, since a backslash stops no link."""

    def safe(found: re.Match[str]) -> str:
        word = found[0].rstrip(",.;:")
        return found[0] if not word or re.fullmatch(_PLAIN_WORD, word) else code(word) + found[0][len(word) :]

    return re.sub("[^ ]+", safe, printable(sentence))


def _escaped(cell: str) -> str:
    """A bar ends a cell even in a code span. Renderers disagree on `\\\\|`, so a space keeps the two apart."""
    return cell.replace("\\|", "\\ |").replace("|", "\\|")


def table(title: str, grid: Grid) -> Iterator[str]:
    if not grid.rows:
        return
    header, *rows = ([_escaped(cell) for cell in row] for row in (grid.header, *grid.rows))
    # One long cell should not pad all the others.
    widths = [min(40, max(3, *map(display_width, column))) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + (":" if i in grid.numeric else "-") for i, width in enumerate(widths)]
    yield from ("", f"### {title}", "")
    for cells in (header, rule, *rows):
        yield f"| {' | '.join(padded(cells, widths, grid.numeric))} |"
