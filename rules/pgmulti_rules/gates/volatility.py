"""Gates on volatile function calls."""

from collections.abc import Iterator

from pgmulti_rules.facts import Blocker, Default, Evidence, Table, Unknown, VolatileCall, Write
from pgmulti_rules.registry import Parameters, gate


def _called(call: VolatileCall) -> str:
    through = f" through {call.inlined_from}()" if call.inlined_from else ""
    return f"calls the volatile function {call.function}(){through}"


def _default_blocker(write: Write, default: Default, call: VolatileCall, all_count: bool) -> Blocker:
    column = f'"{default.column}"'
    source = f", from domain {default.domain}," if default.domain else ""
    message = f"the default of column {column}{source} {_called(call)}"
    label = "" if default.supplied else f"omits column {column}"
    if all_count:
        first = "under this profile a supplied column counts too, so "
    elif write.operation in ("table-sync", "apply"):
        first = f"publish {column}; or "
    elif write.default_option:
        also = "" if default.supplied else f" and supply {column}"
        label = "has the DEFAULT option"
        first = f"leave out the DEFAULT option{also}: with the option, every column's default counts; or "
    else:
        first = f"supply {column} in the {write.operation.upper()}; or "
    change, sql = _other_default(write, default, call)
    return Blocker(message, call.at, first + change, "volatile", label, call.code, sql)


def _other_default(write: Write, default: Default, call: VolatileCall) -> tuple[str, str]:
    """A change to the schema that lifts the blocker, with what else it changes, and its SQL."""
    alter = f"ALTER TABLE {write.target.sql_name} ALTER {default.sql_name}"
    if signature := write.stable_signature(call.code):
        change = f"mark {call.function}() STABLE, as its body allows: it then misses what its own statement changes"
        return change, f"ALTER FUNCTION {signature} STABLE;"
    if default.only_calls == "clock_timestamp()":
        return (
            "use statement_timestamp(): a statement's rows then share one time",
            f"{alter} SET DEFAULT statement_timestamp();",
        )
    if default.nullable or default.supplied:
        # Only a NULL of the domain's type overrides a domain's default.
        sql = f"{alter} SET DEFAULT NULL;" if default.has_domain_default else f"{alter} DROP DEFAULT;"
        outcome = "store NULL" if default.nullable else "get NULL, which its constraints may reject"
        return f'drop the default of "{default.column}": writes that omit it then {outcome}', sql
    return "use an identity column, whose values are then consecutive numbers, or a default that is not volatile", ""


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
    advice="supply the column in the write, or use an identity column or a default that is not volatile",
    parameters={"columns": ("used", "all", "all-if-any-omitted"), "expression": ("planned", "stored")},
    example="""CREATE TABLE t (a int, b timestamptz DEFAULT clock_timestamp());
COPY t (a) FROM stdin;""",
)
def volatile_default(write: Write, table: Table, parameters: Parameters) -> Iterator[Evidence]:
    all_count = parameters["columns"] == "all" or (parameters["columns"] != "used" and write.omits_columns)
    for default in write.defaults:
        if isinstance(default, Unknown):
            yield default
        elif all_count or write.default_option or not default.supplied:
            for call in default.stored_calls() if parameters["expression"] == "stored" else default.calls():
                if not call.is_nextval:
                    yield call.doubt or _default_blocker(write, default, call, all_count)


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
