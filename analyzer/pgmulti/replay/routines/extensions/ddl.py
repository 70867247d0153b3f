"""What the functions of `RUN_DDL` do to a table, as observed on servers that have the extensions."""

import re

from pgmulti.catalog import objects as o
from pgmulti.catalog.builtins import Package
from pgmulti.catalog.notes import MayNotExist
from pgmulti.replay.draft import Rejected
from pgmulti.replay.routines.extensions.known import RUN_DDL
from pgmulti.replay.routines.interpreter import Interpreter
from pgmulti.replay.routines.values import Oid, Value, has_placeholder, number, truth
from pgmulti.replay.routines.variables import Context
from pgmulti.semantics.names import find_relation, sql_name
from pgmulti.semantics.settings import current_database
from pgmulti.source.lexer import split_names
from pgmulti.source.placeholders import quote_name
from pgmulti.syntax.expressions import Call, Name

# What the functions, and their releases, call the parameter that takes a table's name as SQL would write it.
_TABLE_PARAMETERS = ("relation", "main_table", "p_parent_table", "tab", "layer_table")
# Other names of the parameters that are read here.
_SYNONYMS = {
    "new_srid_in": "new_srid",
    "schema": "schema_name",
    "tbl": "table_name",
} | dict.fromkeys(("col", "feature_column", "p_column"), "column_name")
# The values of p_type for which pg_partman before 5 routes rows with a trigger.
_TRIGGER_BASED = ("partman", "time", "time-custom", "id")
_DOT_OUTSIDE_PLACEHOLDERS = r"\.(?![^{}]*\})"
_LONGEST_NAME = 63
_DEFAULT_PARTITIONS = 11


def _by_parameter(overloads: tuple[o.Function, ...], call: Call, arguments: list[Value]) -> dict[str, Value]:
    """The arguments by their parameters' names. If no overload fits, the call is for another release."""
    count = len(arguments) - len(call.argument_names)

    def fits(function: o.Function) -> bool:
        omitted = (each for each in function.parameters[count:] if each.name not in call.argument_names)
        given = zip(function.types, arguments[:count], strict=False)
        integers = (value for type_id, value in given if type_id == "int4" and value is not None)
        return (
            len(arguments) <= len(function.parameters)
            and all(each.default for each in omitted)
            and all(number(value) is not None or has_placeholder(value) for value in integers)
        )

    longest = max(overloads, key=lambda function: len(function.parameters))
    chosen = max(filter(fits, overloads), key=lambda function: len(function.parameters), default=longest)
    # An overload without names only leaves out the first parameters: the database's and the schema's.
    named = chosen if chosen.parameters[0].name else longest
    names = [each.name for each in named.parameters[-len(chosen.parameters) :]]
    pairs = [*zip(names, arguments[:count], strict=False), *zip(call.argument_names, arguments[count:], strict=True)]
    return {_SYNONYMS.get(name, name): value for name, value in pairs}


class ExtensionCall:
    """One call of an extension's function that runs DDL."""

    def __init__(
        self, interpreter: Interpreter, extension: str, call: Call, arguments: list[Value], context: Context
    ) -> None:
        self._interpreter = interpreter
        self._catalog = interpreter.catalog
        self._statement = context.statement
        self._ddl = RUN_DDL[call.name[-1]]
        self._is_namesake = extension != self._ddl.extension
        self._extension = self._catalog.named(o.Extension, current_database(self._catalog), extension)
        overloads = Package(self._ddl.extension, self._catalog.server).functions(self._ddl.former_name or call.name[-1])
        self._is_skipped = None in arguments and all(each.strict for each in overloads)
        self._positional = arguments[: len(arguments) - len(call.argument_names)]
        self._arguments = _by_parameter(overloads, call, arguments)

    def follow(self) -> bool:
        """Apply the call to the catalog. False if it is not known which table it is given."""
        if self._is_skipped or self._is_namesake:
            return True
        name = self._table_name()
        if not name or (any(map(has_placeholder, name)) and not find_relation(self._catalog, name)):
            return False
        if find_relation(self._catalog, name) or self._ddl.action != "drop_table":
            draft = self._interpreter.executor.draft(self._statement)
            getattr(self, self._ddl.action)(draft.relation(name))
        return True

    def _table_name(self) -> Name:
        given = next((self._arguments[each] for each in _TABLE_PARAMETERS if each in self._arguments), None)
        if isinstance(given, Oid) and (table := self._catalog.get(o.Relation, given.id)):
            given = sql_name(self._catalog, table)
        if given is not None:
            text = self._interpreter.placeholders.text(given)
            if "p_parent_table" in self._arguments and find_relation(self._catalog, tuple(text.split(".", 1))):
                return tuple(text.split(".", 1))  # pg_partman takes the names unquoted.
            if has_placeholder(text):
                return tuple(part.strip('"') for part in re.split(_DOT_OUTSIDE_PLACEHOLDERS, text))
            return split_names(text)
        return tuple(filter(None, (self._text("schema_name"), self._text("table_name"))))

    def _text(self, parameter: str) -> str:
        value = self._arguments.get(parameter)
        return "" if value is None else self._interpreter.placeholders.text(value)

    def _run(self, sql: str) -> None:
        self._interpreter.run_dynamic(sql, self._statement)

    def _alter(self, table: o.Relation, action: str) -> None:
        self._run(f"ALTER TABLE {sql_name(self._catalog, table)} {action}")

    def _member(self, name: str) -> str:
        """The name of one of the extension's objects, which need not be on the search path."""
        schema = self._extension and self._catalog.get(o.Schema, self._extension.schema)
        return f"{quote_name(schema.name)}.{name}" if schema else name

    def _beside(self, table: o.Relation, suffix: str) -> str:
        """The name of an object that pg_partman names after the table."""
        return sql_name(self._catalog, table._replace(name=table.name[: _LONGEST_NAME - len(suffix)] + suffix))

    # PostGIS

    def add_geometry_column(self, table: o.Relation) -> None:
        name, shape, srid = self._text("column_name"), self._text("new_type").lower(), self._text("new_srid")
        added = f"ADD {quote_name(name)} {self._member('geometry')}"
        if truth(self._arguments.get("use_typmod", True)) is False:
            # Only the constraints' names and their column matter.
            aspects = ("srid", "dims") if shape == "geometry" else ("srid", "dims", "geotype")
            titles = (quote_name(f"enforce_{aspect}_{name}") for aspect in aspects)
            self._alter(
                table, added + "".join(f" CONSTRAINT {each} CHECK ({quote_name(name)} IS NULL)" for each in titles)
            )
            return
        dimensions = {"3": "" if shape.endswith("m") else "z", "4": "zm"}.get(self._text("new_dim"), "")
        self._alter(table, f"{added}({quote_name(shape + dimensions)}, {srid})")

    def add_topology_column(self, table: o.Relation) -> None:
        self._alter(table, f"ADD {quote_name(self._text('column_name'))} topology.topogeometry")

    def drop_column(self, table: o.Relation) -> None:
        self._alter(table, f"DROP {quote_name(self._text('column_name'))}")

    def rename_column(self, table: o.Relation) -> None:
        self._alter(table, f"RENAME {quote_name(self._text('column_name'))} TO {quote_name(self._text('new_name'))}")

    def drop_table(self, table: o.Relation) -> None:
        self._run(f"DROP TABLE {sql_name(self._catalog, table)}")

    def update_srid(self, table: o.Relation) -> None:
        """A column whose SRID is in a constraint is updated. Any other gets a new type."""
        name, srid = self._text("column_name"), self._text("new_srid")
        if table.constraint(f"enforce_srid_{name}"):
            return
        column = table.column(name)
        shape = quote_name(str(column.modifiers[0])) if column and column.modifiers else "geometry"
        using = f"{self._member('st_setsrid')}({quote_name(name)}, {srid})"
        self._alter(table, f"ALTER {quote_name(name)} TYPE {self._member('geometry')}({shape}, {srid}) USING {using}")

    # TimescaleDB

    def create_hypertable(self, table: o.Relation) -> None:
        if not table.doubt and table.kind == "partitioned":
            raise Rejected(f'table "{table.name}" is already partitioned', "wrong_object_type")
        if table.managed_by != self._ddl.extension:
            self._catalog.put(table._replace(managed_by=self._ddl.extension))

    # pg_partman

    def create_partitions(self, table: o.Relation) -> None:
        """The partitions are named after the day of the call, so one called `TABLE_p*` stands for them."""
        name = sql_name(self._catalog, table)
        self._catalog.put(table._replace(managed_by=self._ddl.extension))
        if self._text("p_type") in _TRIGGER_BASED:
            function, trigger = self._beside(table, "_part_trig_func"), quote_name(self._trigger_name(table))
            self._run(f"CREATE OR REPLACE FUNCTION {function}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END'")
            self._run(f"CREATE TRIGGER {trigger} BEFORE INSERT ON {name} FOR EACH ROW EXECUTE PROCEDURE {function}()")
        elif table.kind == "partitioned":
            bounds = {"_p*": "FOR VALUES FROM (MINVALUE) TO (MAXVALUE)"}
            if self._catalog.server >= _DEFAULT_PARTITIONS and self._has_default_partition():
                bounds["_default"] = "DEFAULT"
            for suffix, bound in bounds.items():
                self._add_partition(table, self._beside(table, suffix), bound)

    def _add_partition(self, table: o.Relation, name: str, bound: str) -> None:
        """One that an earlier call may have made, as in another branch of a test for the release, is the same."""
        existing = find_relation(self._catalog, split_names(name))
        if existing and table.id in existing.parents:
            self._catalog.remove_note(self._catalog.note(MayNotExist, existing.id))
        else:
            self._run(f"CREATE TABLE IF NOT EXISTS {name} PARTITION OF {sql_name(self._catalog, table)} {bound}")

    def _has_default_partition(self) -> bool:
        """From release 5 it can be turned off, by the eighth argument. Before, that is never a boolean."""
        eighth = self._positional[7:8]
        given = self._arguments.get("p_default_table", eighth[0] if eighth and isinstance(eighth[0], bool) else True)
        return truth(given) is not False

    def undo_partitions(self, table: o.Relation) -> None:
        if table.kind == "table":
            trigger = quote_name(self._trigger_name(table))
            self._run(f"DROP TRIGGER IF EXISTS {trigger} ON {sql_name(self._catalog, table)}")

    def _trigger_name(self, table: o.Relation) -> str:
        return table.name[: _LONGEST_NAME - len("_part_trig")] + "_part_trig"
