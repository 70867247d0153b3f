"""The scripts that try how buffering can change behaviour: each case of behaviour_sql/ways, with each operation.

A file of ways/ is one way in which behaviour can change. It starts with the fields of `Way`, such as
`-- title:`. Each of its cases starts with `-- case:` and these optional lines:

    rows       The values of the column `id`. "..." stands for no rows, and then for more than a buffer holds.
    table      What is written, if it is not `t`.
    value      An expression of `id` that is stored in its place.
    where      A condition on `id`.
    kinds      The kinds of operation that take the place of {write}.
    operation  For a case without {write}: the operation that it spells out itself.
    since      The first major version that can run it.

An operation or a case gets the rows as {source} (for FROM), {values} (for VALUES) or {lines} (for COPY). An operation
that has no slot for a case's `value` or `where` is left out.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pgmulti.engine.behaviour_results import Way

# COPY's buffer holds 1,000 rows, and the patches have kept that.
_MANY = range(10, 1110)
_DEFAULTS = {"rows": "1, 2, ..., 3", "table": "t", "kinds": "copy dml merge", "since": "10"}
_HEADER = re.compile(r"^-- (\w+): (.*)\n", re.MULTILINE)


@dataclass(frozen=True)
class Trial:
    """A case with one operation and one number of rows. `shown` is `sql` without a long COPY's data."""

    way: Way
    case: str
    operation: str
    statement: str
    is_large: bool
    since: int
    sql: str
    shown: str


@dataclass(frozen=True)
class _Section:
    keys: Mapping[str, str]
    sql: str


@dataclass(frozen=True)
class _Rows:
    first: list[str]
    filler: range
    last: list[str]

    @property
    def all(self) -> list[str]:
        return [*self.first, *map(str, self.filler), *self.last]

    @property
    def source(self) -> str:
        if not self.filler:
            return f"unnest(ARRAY[{', '.join(self.all)}]) s(id)"
        series = f"ARRAY(SELECT generate_series({self.filler[0]}, {self.filler[-1]}))"
        return f"unnest(ARRAY[{', '.join(self.first)}] || {series} || ARRAY[{', '.join(self.last)}]::int[]) s(id)"

    @property
    def program(self) -> str:
        """A shell command that prints the rows."""
        first, last = ([f"echo {row}" for row in rows] for rows in (self.first, self.last))
        return "; ".join([*first, f"seq {self.filler[0]} {self.filler[-1]}", *last])


@cache
def trials() -> tuple[Trial, ...]:
    """All of them. A large one comes right after the small one of the same case and operation."""
    folder = files("pgmulti.server.probe") / "behaviour_sql"
    _, *operations = _sections((folder / "operations.sql").read_text("utf-8"), "operation")
    found: list[Trial] = []
    for file in sorted((folder / "ways").iterdir(), key=lambda file: file.name):
        head, *cases = _sections(file.read_text("utf-8"), "case")
        name = file.name.removesuffix(".sql").partition("-")[2]
        way = Way(name, head.keys["title"], head.keys["why"], head.keys.get("hazard"), head.keys.get("takes"))
        for case in cases:
            found += _crossed(way, _Section({**_DEFAULTS, **case.keys}, case.sql), operations)
    return tuple(found)


def _sections(text: str, first_key: str) -> list[_Section]:
    parts = re.split(rf"(?m)^(?=-- {first_key}: )", text)
    return [_Section(dict(_HEADER.findall(part)), _HEADER.sub("", part).strip()) for part in parts]


def _crossed(way: Way, case: _Section, operations: list[_Section]) -> Iterator[Trial]:
    first, last = (re.findall(r"[-\w]+", side) for side in case.keys["rows"].split("..."))
    for operation in _operations_for(case, operations):
        template = case.sql.replace("{write};", operation.sql).replace("{write}", operation.sql.removesuffix(";"))
        for filler in (range(0), _MANY):
            rows = _Rows(first, filler, last)
            slots = _slots(case.keys, rows)
            yield Trial(
                way=way,
                case=case.keys["case"],
                operation=operation.keys["operation"],
                statement=operation.keys["name"],
                is_large=bool(filler),
                since=max(int(case.keys["since"]), int(operation.keys.get("since", 0))),
                sql=_filled(template, slots),
                shown=_filled(_with_program(template, rows) if filler else template, slots),
            )


def _operations_for(case: _Section, operations: list[_Section]) -> list[_Section]:
    if own := case.keys.get("operation"):
        return [_Section({"operation": own, "name": own.upper()}, "")]
    needed = ["{" + key for key in ("value", "where") if key in case.keys]
    return [
        operation
        for operation in operations
        if operation.keys["kind"] in case.keys["kinds"].split() and all(slot in operation.sql for slot in needed)
    ]


def _slots(keys: Mapping[str, str], rows: _Rows) -> dict[str, str]:
    value = keys.get("value", "id")
    around_id = re.split(r"\bid\b", value)
    return {
        "table": keys["table"],
        "source": rows.source,
        "value": value,
        "value_of_n": "n".join(around_id),
        "values": ", ".join(f"({row.join(around_id)})" for row in rows.all),
        "lines": "\n".join(rows.all),
        "options": " (NULL 'NULL')" if "NULL" in rows.all else "",
        "where": f" WHERE {keys['where']}" if "where" in keys else "",
    }


def _with_program(template: str, rows: _Rows) -> str:
    return re.sub(
        r"COPY (.*) FROM stdin(.*);\n\{lines\}\n\\\.",
        lambda copy: f"\\copy {copy[1]} FROM PROGRAM '{rows.program}'{copy[2]}",
        template,
    )


def _filled(template: str, slots: Mapping[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda slot: slots[slot[1]], template) + "\n"
