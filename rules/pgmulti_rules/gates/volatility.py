"""Gates on volatile function calls."""

from collections.abc import Iterator

from pgmulti_rules.facts import Advice, Blocker, Default, Evidence, Table, Unknown, VolatileCall, Write
from pgmulti_rules.registry import Parameters, gate


def _called(call: VolatileCall) -> str:
    through = f" through {call.inlined_from}()" if call.inlined_from else ""
    return f"calls the volatile function {call.function}(){through}"


def _default_blocker(write: Write, default: Default, call: VolatileCall, all_count: bool, copy: str) -> Blocker:
    column = f'"{default.column}"'
    source = f", from domain {default.domain}," if default.domain else ""
    message = f"the default of column {column}{source} {_called(call)}"
    label = "" if default.supplied else f"omits column {column}"
    if write.default_option and not all_count:
        label = "has the DEFAULT option"
    advice = _default_advice(write, default, call, all_count, copy) if write.wants_advice else Advice("")
    return Blocker(message, call.at, advice.text, "volatile", label, call.code, advice.sql, advice.change)


def _default_advice(write: Write, default: Default, call: VolatileCall, all_count: bool, full_copy: str) -> Advice:
    """`full_copy` is the COPY with every volatile column supplied."""
    column, copy = f'"{default.column}"', ""
    if all_count:
        text = "keep the default: under this profile it counts even if the column is supplied"
    elif write.operation in ("table-sync", "apply"):
        text = f"publish {column}, if the publisher has its values"
    elif write.default_option:
        also = "" if default.supplied else f" and supply {column}"
        text = f"leave out the DEFAULT option{also}: with it, every default counts. The loader must make the value"
    elif write.operation == "copy":
        text = f"supply {column} in the COPY: the loader must make the value, as the default would, for every row"
        copy = full_copy
    else:
        text = f"supply {column} in the {write.operation.upper()}: the client must make the value, as the default would"
    if signature := write.stable_signature(call.code):
        change = f"mark {call.function}() STABLE, as its body allows: it then misses what its own statement changes"
        also = f" ({copy.rstrip(';')})" if copy else ""
        return Advice(f"{text}{also}; or {change}", f"ALTER FUNCTION {signature} STABLE;", change)
    if default.only_calls == "clock_timestamp()":
        text += "; or default to statement_timestamp(), if a statement's rows may share one time"
    elif default.is_integer and not default.domain:
        text += "; or use an identity column, if consecutive numbers will do"
    return Advice(text, copy)


@gate(
    "volatile-default",
    scope="target",
    text="""A column default that the write may use calls a volatile function.

    The function might read this table, so earlier rows cannot wait in a buffer. For COPY, the defaults of omitted
    columns count, and with the DEFAULT option those of all columns. A column without a default has its domain's.
    Only the named table's defaults count, not its partitions'. With `columns = "all"`, supplied columns count too;
    with `"all-if-any-omitted"`, they do once the subscriber has a column that is not published.

    The expression is judged after SQL functions are inlined and constants are folded. A function that is created
    without IMMUTABLE or STABLE is volatile. With `expression = "stored"` it is judged as written, and a domain's
    default is not seen.

    The SERIAL exception: `pg_catalog.nextval` is allowed anywhere in a default, and so are identity columns.
    `currval`, and `nextval` inside a function that is not inlined, are not.""",
    advice="keep the default, and supply the column in the write: the loader must then make the value",
    parameters={"columns": ("used", "all", "all-if-any-omitted"), "expression": ("planned", "stored")},
    example="""CREATE TABLE t (a int, b timestamptz DEFAULT clock_timestamp());
COPY t (a) FROM stdin;""",
)
def volatile_default(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    all_count = parameters["columns"] == "all" or (parameters["columns"] != "used" and write.omits_columns)
    found: list[Unknown | tuple[Default, VolatileCall]] = []
    for default in write.defaults:
        if isinstance(default, Unknown):
            found.append(default)
        elif all_count or write.default_option or not default.supplied:
            calls = default.stored_calls() if parameters["expression"] == "stored" else default.calls()
            found += (call.doubt or (default, call) for call in calls if not call.is_nextval)
    columns = tuple(dict.fromkeys(each[0].column for each in found if not isinstance(each, Unknown)))
    can_be_supplied = write.operation == "copy" and not (all_count or write.default_option)
    copy = write.copy_with(columns) if columns and can_be_supplied and write.wants_advice else ""
    for each in found:
        yield each if isinstance(each, Unknown) else _default_blocker(write, *each, all_count, copy)


@gate(
    "volatile-where",
    scope="target",
    text="""The WHERE clause of a COPY calls a volatile function.

    It is judged after inlining and folding, like a default, but there is no exception for `nextval`.""",
    advice="filter the input before the COPY, or load a staging table and filter from there",
    example="""CREATE TABLE t (a int);
COPY t FROM stdin WHERE random() < 0.5;""",
)
def volatile_where(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    for call in write.where_calls():
        yield call.doubt or Blocker(f"the WHERE clause {_called(call)}", call.at, label="volatile", code=call.code)


@gate(
    "volatile-query",
    scope="target",
    text="""The query that produces the rows calls a volatile function.

    Calls anywhere in the query count: in filters, subqueries and the views that it reads, and `nextval` too. With
    `calls = "outputs"`, only those in the output list of the plan's top node count.""",
    parameters={"calls": ("anywhere", "outputs")},
    advice="compute the volatile values first, into a temporary table, and insert from that",
    example="""CREATE TABLE t (a float8) WITH (append_optimized = on);
INSERT INTO t SELECT random() FROM generate_series(1, 4);""",
)
def volatile_query(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    for call in write.output_calls() if parameters["calls"] == "outputs" else write.query_calls():
        yield call.doubt or Blocker(f"the query {_called(call)}", call.at, label="volatile", code=call.code)
