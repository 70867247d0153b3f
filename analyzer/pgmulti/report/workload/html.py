"""A workload as one page that needs no other file and no script."""

import html
from collections.abc import Iterable, Iterator, Sequence

from pgmulti.engine.results import Verdict
from pgmulti.engine.workload.results import InsertedTable, Load, Workload
from pgmulti.report.page import asset, policy, style_of
from pgmulti.report.terminal import plural, printable
from pgmulti.report.wal import size
from pgmulti.report.workload import phrases

_PACKAGE = "pgmulti.report.workload"
_UNFOLDED = 20
_OPENED = 3


def _text(text: str) -> str:
    """In ASCII, so that the page is the same whatever stdout's encoding is."""
    return html.escape(printable(text)).encode("ascii", "xmlcharrefreplace").decode()


def _verdict(verdict: Verdict) -> str:
    return f'<span class="verdict {verdict}">{phrases.verdict(verdict)}</span>'


def _bar(parts: dict[str, float], longest: float) -> str:
    """In SVG, since the page's policy allows no style attribute."""
    labels = {part: f"{phrases.PARTS[part]} {size(count)}" for part, count in parts.items() if count}
    start, shapes = 0.0, ""
    for part, label in labels.items():
        width = 100 * parts[part] / longest
        place = f'x="{start:.2f}%" width="{width:.2f}%" height="100%"'
        shapes += f'<rect class="{part}" {place}><title>{label}</title></rect>'
        start += width
    return f'<svg class="bar" role="img" aria-label="{", ".join(labels.values()) or "no figures"}">{shapes}</svg>'


def _remarks(remarks: Iterable[phrases.Remark]) -> str:
    lines = (
        f"<dt>{remark.label}</dt><dd>{_text(remark.text)}{remark.sql and f'<pre>{_text(remark.sql)}</pre>'}</dd>"
        for remark in remarks
    )
    return f"<dl>{''.join(lines)}</dl>"


def _entry(summary: str, body: str, is_open: bool) -> str:
    return f'<details class="entry"{" open" * is_open}><summary>{summary}</summary>{body}</details>'


def _load(rank: int, load: Load, longest: float) -> str:
    parts = phrases.parts(load)
    cells = zip(phrases.FIGURES, phrases.figures(load), strict=True)
    figures = " ".join(f"<span>{name} <b>{figure}</b></span>" for name, figure in cells)
    summary = f'<span class="name">{rank}. {phrases.operation(load)} {_text(load.target)}</span> '
    summary += f'{_verdict(load.verdict)} <span class="figures">{figures}</span>{_bar(parts, longest)}'
    remarks = list(phrases.remarks(load, show_all=True))
    if split := ", ".join(f"{phrases.PARTS[part]} {size(count)}" for part, count in parts.items() if count):
        remarks.append(phrases.Remark("bar", split))
    is_open = rank <= _OPENED and bool(load.saving_bytes)
    return _entry(summary, f"<pre>{_text(load.query)}</pre>{_remarks(remarks)}", is_open)


def _table(table: InsertedTable, most: int) -> str:
    rows = plural(table.rows, "row")
    summary = f'<span class="name">{_text(table.target)}</span> {_verdict(table.verdict)} '
    summary += f'<span class="figures">{rows}</span><svg class="bar" role="img" aria-label="{rows}">'
    summary += f'<rect class="heap" width="{100 * table.rows / most:.2f}%" height="100%"/></svg>'
    remarks = list(phrases.table_remarks(table, show_all=True)) or [phrases.Remark("why", "nothing blocks batching")]
    return _entry(summary, _remarks(remarks), is_open=False)


def _folded(entries: Sequence[str], noun: str) -> Iterator[str]:
    yield from entries[:_UNFOLDED]
    if rest := entries[_UNFOLDED:]:
        yield from (
            f'<details class="rest"><summary>{plural(len(rest), f"more {noun}")}</summary>',
            *rest,
            "</details>",
        )


def _body(workload: Workload) -> Iterator[str]:
    yield f'<p id="headline">{"<br>".join(map(_text, phrases.headline(workload)))}</p>'
    if loads := workload.loads:
        longest = max(sum(phrases.parts(load).values()) for load in loads)
        keys = (
            f'<span><svg aria-hidden="true"><rect class="{part}" width="100%" height="100%"/></svg> {name}</span>'
            for part, name in phrases.PARTS.items()
        )
        yield f'<h2>Loads, by the WAL that batching would save</h2><p id="key">{" ".join(keys)}</p>'
        yield f'<p class="aside">Open a load for its SQL, cause and advice. {_text(phrases.OTHER_WAL)}</p>'
        yield from _folded([_load(rank, load, longest) for rank, load in enumerate(loads, 1)], "load")
    if tables := workload.tables:
        most = max(table.rows for table in tables) or 1
        yield f"<h2>{phrases.TABLES_TITLE}</h2>"
        yield from _folded([_table(table, most) for table in tables], "table")
    if notes := phrases.notes(workload, show_all=True):
        yield f'<h2>Notes</h2><ul id="notes">{"".join(f"<li>{_text(note)}</li>" for note in notes)}</ul>'
    yield f"<h2>{phrases.configuration_title(workload)}</h2>"
    yield f'<pre id="configuration">{_text(phrases.configuration_line(workload))}</pre>'


def render(workload: Workload) -> str:
    style, body = style_of(_PACKAGE), "\n".join(_body(workload))
    return asset(_PACKAGE, "html").format(policy=policy(style), style=style, name=_text(workload.database), body=body)
