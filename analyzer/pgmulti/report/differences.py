"""Differences between two servers, as text and JSON."""

from collections.abc import Iterator

from pgmulti.engine.differences import Answer, Difference, Differences, Row
from pgmulti.report.excerpts import place
from pgmulti.report.json_format import Json, place_json
from pgmulti.report.terminal import Paint, plural, printable

_WIDEST = 160
_HEADINGS = {
    "rows": "the result differs",
    "error": "the error differs",
    "error-context": "the error's message, detail or context differs",
    "crash": "a server crashed",
}


def heading(difference: Difference) -> str:
    if difference.table:
        return f"the contents of {difference.table} differ"
    if difference.kind == "error" and not (difference.server.error and difference.against.error):
        return "only one server fails"
    return _HEADINGS[difference.kind]


def answer_lines(difference: Difference, answer: Answer) -> Iterator[str]:
    """What one of the servers gave, in plain text."""
    if answer.crashed:
        yield "crashed" + (f": {answer.error.message}" if answer.error and answer.error.sqlstate else "")
    elif difference.kind == "rows" and answer.row_count is not None:
        tag = f"{answer.tag}, " if answer.tag and not difference.table else ""
        own = f"; only here, as ({', '.join(answer.columns)}):" if answer.rows else ""
        yield f"{tag}{plural(answer.row_count, 'row')}{own}"
        yield from map(_row, answer.rows)
    elif difference.table:
        yield "no such table"
    elif error := answer.error:
        yield from f"ERROR {error.sqlstate}: {error.message}".splitlines()
        for label, text in (("DETAIL", error.detail), ("CONTEXT", error.context)):
            if text:
                yield from f"{label}: {text}".splitlines()
    else:
        yield answer.tag or "did not run it"


def _row(row: Row) -> str:
    return _shortened(f"({', '.join('NULL' if value is None else value for value in row)})")


def _shortened(text: str) -> str:
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST - 3]}..."


def difference_lines(difference: Difference, paint: Paint) -> Iterator[str]:
    label = paint("error", f"difference[{difference.kind}]")
    yield f"{place(difference.location)}: {label}: {printable(heading(difference))}"
    yield f"    {printable(_shortened(' '.join(difference.sql.split())))}"
    for name, answer in (("server: ", difference.server), ("against:", difference.against)):
        for number, line in enumerate(answer_lines(difference, answer)):
            yield f"    {' ' * len(name) if number else name} {printable(line)}"


def totals_line(result: Differences) -> str:
    same = " (the same server)" if result.is_same_server else ""
    counts = f"{plural(len(result.found), 'difference')} in {plural(result.statements, 'statement')}"
    return printable(f"against {result.against_version}{same}: {counts}")


def _answer_json(answer: Answer) -> Json:
    error = answer.error
    return {
        "tag": answer.tag or None,
        "crashed": answer.crashed,
        "sqlstate": error and error.sqlstate,
        "message": error and error.message,
        "detail": (error and error.detail) or None,
        "context": (error and error.context) or None,
        "row_count": answer.row_count,
        "columns": list(answer.columns),
        "rows": list(map(list, answer.rows)),
    }


def difference_json(difference: Difference) -> Json:
    return place_json(difference.location) | {
        "end_line": difference.location.end_line,
        "kind": difference.kind,
        "operation": difference.operation,
        "sql": difference.sql,
        "table": difference.table,
        "server": _answer_json(difference.server),
        "against": _answer_json(difference.against),
    }


def differences_json(result: Differences) -> Json:
    return {
        "against_version": result.against_version,
        "same_server": result.is_same_server,
        "statements_compared": result.statements,
        "differences": list(map(difference_json, result.found)),
    }
