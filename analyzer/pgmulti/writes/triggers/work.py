"""Classifies a BEFORE ROW INSERT trigger by what it does. Whatever is not recognised is of the kind "unknown"."""

import functools
import itertools

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Bound
from pgmulti.catalog.store import Catalog
from pgmulti.replay.ddl.columns import row_scope
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.binding.queries import Binder
from pgmulti.semantics.names import find_relation
from pgmulti.semantics.ownership import is_extension_trigger
from pgmulti.semantics.reads import mentions
from pgmulti.semantics.reads.relations import ReadAnalysis
from pgmulti.semantics.settings import setting
from pgmulti.source.lexer import clip_name, tokens
from pgmulti.syntax import expressions as e
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.syntax.plpgsql import nodes as plpgsql
from pgmulti.syntax.plpgsql.parser import parse_block
from pgmulti.syntax.walk import find_all
from pgmulti.writes.triggers import values
from pgmulti.writes.triggers.body import Assignment, InsertPath
from pgmulti.writes.triggers.definition import Definition, definition
from pgmulti_rules.facts import TriggerWork

_UNKNOWN = TriggerWork("unknown")
_TEXT_SEARCH_TRIGGERS = ("tsvector_update_trigger()", "tsvector_update_trigger_column()")
_MOVABLE = ("nothing", "default", "timestamp", "validates")


def work_of(catalog: Catalog, trigger: o.Trigger) -> TriggerWork:
    """What the trigger does, with the SQL that takes it off the path of an INSERT if that keeps rows and errors."""
    reading = _Reading(catalog, trigger)
    work = reading.work._replace(other_events=tuple(sorted(trigger.events - {"insert"}, reverse=True)))
    if work.kind not in _MOVABLE:
        return work
    others = (
        other
        for table in reading.related
        for other in catalog.all(o.Trigger, table.id)
        if other.id != trigger.id and other.timing == "BEFORE" and other.per_row and "insert" in other.events
    )
    for other in others if work.kind != "nothing" else ():
        if not is_extension_trigger(other) and not reading.is_independent_of(_Reading(catalog, other)):
            return work._replace(depends_on=other.name)
    is_replica = "replica" in str(setting(catalog, "session_replication_role")).lower()
    is_complete = not any(table.gap("insert triggers") or table.gap("columns") for table in reading.related)
    if reading.definition and trigger.enabled == "origin" and is_complete and not is_replica:
        return _with_sql(catalog, reading.definition, work)
    return work


def _with_sql(catalog: Catalog, found: Definition, work: TriggerWork) -> TriggerWork:
    """In this order, no row goes without the trigger's work even if the statements are committed one by one."""
    trigger, first = found.trigger, []
    timing, events = "BEFORE", work.other_events
    if work.kind == "timestamp":
        actions = (f"ALTER {quote_identifier(name)} SET DEFAULT now()" for name in work.columns)
        first = [f"ALTER TABLE {found.table} {', '.join(actions)};"]
    elif work.kind == "validates" and events:
        name = clip_name(f"{trigger.name}_insert")
        if any(catalog.all(o.Trigger, each.id, name) for each in catalog.family(catalog.relation(trigger.owner))):
            return work
        first = [found.create("AFTER", ("insert",), name)]
    elif work.kind == "validates":
        timing, events = "AFTER", ("insert",)
    if not events:
        return work._replace(sql=" ".join((*first, found.drop))) if first else work
    if catalog.server >= releases.REPLACES_TRIGGERS:
        return work._replace(sql=" ".join((*first, found.create(timing, events, verb="CREATE OR REPLACE"))))
    sql = " ".join(("BEGIN;", *first, found.drop, found.create(timing, events), "COMMIT;"))
    return work._replace(sql=sql, is_transaction=True)


class _Reading:
    """One trigger's function, read against the trigger's table."""

    def __init__(self, catalog: Catalog, trigger: o.Trigger) -> None:
        self._catalog = catalog
        self._trigger = trigger
        self._table = catalog.relation(trigger.owner)
        self._function = catalog.function(trigger.function)
        self._path = InsertPath(catalog.server)
        self.definition = definition(catalog, trigger)

    @functools.cached_property
    def related(self) -> list[o.Relation]:
        """The tables that a write may name for the trigger to fire."""
        below = self._catalog.family(self._table)[1:] if self._table.kind == "partitioned" else []
        return [*self._catalog.partition_ancestry(self._table), *below]

    def is_independent_of(self, other: "_Reading") -> bool:
        """Whether neither trigger reads or sets a column that the other sets."""
        return other.work.kind in _MOVABLE and not any(
            set(one.work.columns) & {*two.work.columns, *values.columns_read(tuple(two._path.expressions))}
            for one, two in ((self, other), (other, self))
        )

    @functools.cached_property
    def work(self) -> TriggerWork:
        function, trigger = self._function, self._trigger
        if function is None or function.doubt or self._table.kind not in ("table", "partitioned"):
            return _UNKNOWN
        if function.id in _TEXT_SEARCH_TRIGGERS and trigger.arguments:
            return TriggerWork("derives", trigger.arguments[:1])
        if not (function.definition and function.origin):
            return _UNKNOWN
        body = function.definition.body
        block = parse_block(body, function.origin.statement)
        if block is None:
            return _UNKNOWN
        if self._only_uses_the_row(block, body.text):
            return self._work_on_the_row()
        found = mentions.in_body(body, function.origin, self._catalog.server)
        if self._routes(found, body.text):
            return TriggerWork("routes")
        return (
            TriggerWork("other rows")
            if found.tables or ReadAnalysis(self._catalog).of(trigger.id).relations
            else _UNKNOWN
        )

    def _only_uses_the_row(self, block: plpgsql.Block, text: str) -> bool:
        path = self._path
        always_ends = path.follow((block,))
        for each in block.other_expressions:
            path.expression(each)
        if self.definition and self.definition.node.condition:
            path.expressions.append(self.definition.node.condition)
        # The block's nodes leave out RAISE NOTICE and the plain arguments of RAISE.
        words = [word.name for word in tokens(text) if word.kind == "word"]
        logs = any(
            word == "raise" and level in ("debug", "log", "info", "notice", "warning")
            for word, level in itertools.pairwise(words)
        )
        return (
            always_ends
            and path.is_plain
            and path.results <= {"new"}
            and self.definition is not None
            and not (logs or {"tg_when", "tg_name"} & set(words))
            and all(self._table.column(each.column) for each in path.assignments)
            and all(values.names_only_the_row(each, self._table, path.variables) for each in path.expressions)
            and all(values.only_computes(self._catalog, self._bound(each)) for each in path.expressions)
        )

    def _routes(self, found: mentions.Mentions, text: str) -> bool:
        """Whether it inserts the row into an inheritance child in place of this table."""
        children = {child.id for child in self._catalog.family(self._table)[1:]}
        if self._table.kind != "table" or "null" not in self._path.results:
            return False
        written = [find_relation(self._catalog, name) for name, commands in found.tables if commands]
        if not all(table and table.id in children for table in written):
            return False
        lowered = text.lower()
        is_dynamic = not found.complete and "insert into" in lowered and (bool(children) or "inherits" in lowered)
        return bool(written) or is_dynamic

    def _bound(self, node: e.Expression) -> Bound:
        assert self._function and self._function.origin
        return Binder(self._catalog, self._function.origin.statement).expression(node, row_scope(self._table, "new"))

    def _work_on_the_row(self) -> TriggerWork:
        path = self._path
        columns = tuple(dict.fromkeys(each.column for each in path.assignments))
        if path.raises and not path.results and self.definition and not self.definition.when:
            return TriggerWork("refuses")
        if path.raises:
            return TriggerWork("changes and validates", columns) if columns else TriggerWork("validates")
        if not columns:
            # An expression that decides nothing may still fail, as a cast does that is there to test a value.
            return _UNKNOWN if path.expressions else TriggerWork("nothing")
        assert self.definition
        is_simple = not (path.variables or self.definition.when)
        kinds = {each.column: self._against_default(each) for each in path.assignments} if is_simple else {}
        if kinds and all(kinds.values()) and len(columns) == len(path.assignments) and not self._has_other_tests():
            return TriggerWork("timestamp" if "timestamp" in kinds.values() else "default", columns)
        if not values.columns_read(tuple(each.value for each in path.assignments)) and not path.variables:
            return TriggerWork("sets", columns)
        return TriggerWork("derives", columns, can_be_generated=is_simple and self._can_be_generated(columns))

    def _has_other_tests(self) -> bool:
        path = self._path
        return len(path.expressions) > sum(1 + len(each.conditions) for each in path.assignments)

    def _against_default(self, assignment: Assignment) -> str:
        """The kind of work that this assignment is, if a default can do it; else empty."""
        name, value, function = assignment.column, assignment.value, self._function
        own, compared = ("new", name), None
        match assignment.conditions:
            case ():
                pass
            case (e.Form("test", (e.ColumnRef(tested),), "IS_NULL"),) if tested == own:
                pass
            case (e.Operation(("=",), (e.ColumnRef(tested), other), form="distinct"),) if tested == own:
                compared = other
            case _:
                return ""
        match value:
            case e.Form("coalesce", (e.ColumnRef(first), second)) if first == own:
                value = second
        columns = [column for table in self.related if (column := table.column(name))]
        assert function
        if any(column.generated or column.identity or column.doubt for column in columns):
            return ""
        form = values.assigned_form(self._bound(value), columns[0])
        if compared is not None and values.assigned_form(self._bound(compared), columns[0]) != form:
            return ""
        # The function's own role or time zone may give another value than the default gets.
        if (function.security_definer and form != values.NOW) or dict(function.settings).keys() - {"search_path"}:
            return ""
        if all(values.default_form(self._catalog, each) == form for each in columns):
            return "default"
        # SET DEFAULT reaches inheritance children, which the trigger does not, and never a partition's parent.
        is_whole = not self._table.is_partition and len(self._catalog.family(self._table)) == len(self.related)
        is_bare = columns[0].type in ("timestamptz", "timestamp") and not any(each.default for each in columns)
        return "timestamp" if form == values.NOW and is_whole and is_bare else ""

    def _can_be_generated(self, columns: tuple[str, ...]) -> bool:
        """Whether each column is always the same immutable function of the others, after an UPDATE too."""
        catalog, path = self._catalog, self._path
        if catalog.server < releases.GENERATED_COLUMNS or "update" not in self._trigger.events:
            return False
        # A partition key cannot be generated, and the catalog does not keep the key.
        if path.tests_operation or len(self.related) > 1 or self._table.kind != "table":
            return False
        for name, value, conditions in path.assignments:
            column = self._table.column(name)
            assert column
            if conditions or not values.columns_read(value) or values.columns_read(value) & set(columns):
                return False
            if any(ref.name[0] != "new" for ref in find_all(e.ColumnRef, value)):
                return False
            if not values.is_immutable(catalog, coerce(catalog, self._bound(value), column.type, (), "assignment")):
                return False
        return len(columns) == len(path.assignments)
