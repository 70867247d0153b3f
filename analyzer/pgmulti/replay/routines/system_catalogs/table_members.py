"""The rows of the system views that list what a table has: columns, triggers, constraints and policies."""

from collections.abc import Iterator
from decimal import Decimal

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Either, walk
from pgmulti.replay.routines.system_catalogs.listing import TABLE_TYPES, Listing
from pgmulti.replay.routines.values import AtLeast, Oid, Record, Value
from pgmulti.replay.uncertain.inheritance import inheritance_doubt
from pgmulti.semantics.names import is_path_uncertain, sql_name, visible_functions
from pgmulti.source.placeholders import quote_literal
from pgmulti.syntax.keywords import quote_identifier

_CONSTRAINTS = {"check": "c", "foreign key": "f", "primary key": "p", "unique": "u", "exclusion": "x", "not null": "n"}
_STANDARD_CONSTRAINTS = {"c": "CHECK", "n": "CHECK", "f": "FOREIGN KEY", "p": "PRIMARY KEY", "u": "UNIQUE"}
# Where format_type differs from the type's own name.
_SQL_TYPE_NAMES = {
    "int2": "smallint",
    "int4": "integer",
    "int8": "bigint",
    "float4": "real",
    "float8": "double precision",
    "bool": "boolean",
    "varchar": "character varying",
    "bpchar": "character",
    "varbit": "bit varying",
    "char": '"char"',
    "time": "time without time zone",
    "timetz": "time with time zone",
    "timestamp": "timestamp without time zone",
    "timestamptz": "timestamp with time zone",
}
_INTERNAL_TRIGGER = "_ConstraintTrigger"
_WITH_LENGTH = ("varchar", "bpchar", "bit", "varbit")
_NOT_NULL = "_not_null"


def may_be_implied(member: str) -> bool:
    """Whether the name may be that of an internal trigger or a NOT NULL constraint, which are not modelled."""
    return _INTERNAL_TRIGGER in member or _NOT_NULL in member


class MemberViews(Listing):
    def _columns(self, relation: o.Relation, named: dict[str, Value], certain: bool) -> Iterator[Record]:
        """A row for each column. attnum is unknown, since the numbers of dropped columns are not reused."""
        for column in relation.columns:
            fields = {**named, "attname": column.name, "column_name": column.name, "attisdropped": False}
            fields |= {"attnum": AtLeast(1), **({} if column.doubt else self._typed(column))}
            yield Record(fields, certain and not self._catalog.absence_doubt(column.id))
        if relation.gap("columns"):
            yield Record(named, False)

    def listed_columns(self, name: str) -> Iterator[Record]:
        for relation, named, certain in self.relations(name):
            if relation.kind in (*TABLE_TYPES, "unseen"):
                yield from self._columns(relation, named, certain)

    def attributes(self, name: str) -> Iterator[Record]:
        for relation, named, certain in self.relations(name):
            yield from self._columns(relation, named, certain)
            dropped = f"........pg.dropped.{self._placeholders.new(may_be_null=False)}"
            yield Record({**named, "attname": dropped, "attnum": AtLeast(1), "attisdropped": True}, False)
            if relation.kind not in ("view", "composite"):
                skips_oid = self._catalog.server < releases.OIDS_ARE_NO_SYSTEM_COLUMN
                for n, system in enumerate(o.SYSTEM_COLUMNS, 1):
                    number = Decimal(-n - (skips_oid and n > 1))
                    yield Record({**named, "attname": system, "attnum": number, "attisdropped": False}, certain)

    def _typed(self, column: o.Column) -> dict[str, Value]:
        """The fields for a column's type and default. information_schema looks through one domain, and no further."""
        own = self._catalog.type(column.type)
        base, modifiers = (own.base, own.modifiers) if own and own.kind == "domain" else (column.type, column.modifiers)
        found = self._catalog.type(base)
        if found is None:
            return {}
        is_array, length = base.endswith("[]"), modifiers[0] if modifiers and base in _WITH_LENGTH else None
        scalar_name = "USER-DEFINED" if o.is_user_object(base) else _SQL_TYPE_NAMES.get(base, base)
        fields: dict[str, Value] = {
            "atttypid": Oid(column.type),
            "data_type": "ARRAY" if is_array else scalar_name,
            "udt_name": f"_{found.name[:-2]}" if is_array else found.name,
            "character_maximum_length": None if length is None else Decimal(length),
        }
        if column.default is None:
            return {**fields, "column_default": None, "atthasdef": False}
        if any(isinstance(node, Either) for node in walk(column.default.expression)):
            return fields
        text = None if column.generated else self._placeholders.new(may_be_null=False)
        return {**fields, "column_default": text, "atthasdef": True}

    def triggers(self, name: str, per_event: bool) -> Iterator[Record]:
        hides_copies = self._catalog.server < releases.TRIGGER_COPIES_ARE_NOT_INTERNAL
        for relation, named, certain in self.relations(name):
            for holder in self._catalog.partition_ancestry(relation):
                for trigger in self._catalog.all(o.Trigger, holder.id):
                    is_internal = hides_copies and (holder is not relation or bool(trigger.copy_of))
                    if is_internal and per_event:
                        continue
                    fields = {**named, "tgname": trigger.name, "trigger_name": trigger.name}
                    fields |= {"tgisinternal": is_internal, "action_timing": trigger.timing, **self._action(trigger)}
                    events = sorted(trigger.events - {"truncate"}) if per_event else [""]
                    for event in events if holder is relation or trigger.per_row else ():
                        yield Record({**fields, "event_manipulation": event.upper()}, certain and not trigger.doubt)
                certain = certain and not inheritance_doubt(self._catalog, holder.id)
            if any(holder.gap("insert triggers") for holder in self._catalog.partition_ancestry(relation)):
                yield Record(named, False)
            if not per_event and self._may_have_internal_triggers(relation):
                before, after = (self._placeholders.new(may_be_null=False) for _ in range(2))
                fields = {**named, "tgisinternal": True, "tgname": before + _INTERNAL_TRIGGER + after}
                yield Record(fields, False)

    def _may_have_internal_triggers(self, relation: o.Relation) -> bool:
        """Whether it has a deferrable key, or is at either end of a foreign key."""
        for table in self._catalog.partition_ancestry(relation):
            keys = (c for user in self._catalog.users(table.id) for c in getattr(user, "constraints", ()))
            is_referenced = any(c.references == table.id for c in keys)
            if is_referenced or any(c.references or c.deferrable for c in table.constraints):
                return True
        return False

    def _action(self, trigger: o.Trigger) -> dict[str, Value]:
        """The trigger's function as pg_get_triggerdef prints it: with a schema only if not on the search path."""
        catalog, function = self._catalog, self._catalog.function(trigger.function)
        if function is None or trigger.arguments is None:
            return {}
        if function.doubt or trigger.doubt or is_path_uncertain(catalog):
            return {"tgfoid": Oid(function.id)}
        is_visible = function in visible_functions(catalog, (function.name,))
        name = quote_identifier(function.name) if is_visible else sql_name(catalog, function)
        kind = "FUNCTION" if catalog.server >= releases.PRINTS_EXECUTE_FUNCTION else "PROCEDURE"
        arguments = ", ".join(map(quote_literal, trigger.arguments))
        return {"tgfoid": Oid(function.id), "action_statement": f"EXECUTE {kind} {name}({arguments})"}

    def constraints(self, name: str, is_standard: bool) -> Iterator[Record]:
        """information_schema lists NOT NULL as a check, and leaves out exclusion constraints and triggers."""
        stores_not_null = self._catalog.server >= releases.NOT_NULL_CONSTRAINTS
        for relation, named, certain in self.relations(name):

            def row(title: str, code: str, exists: bool, named: dict[str, Value] = named) -> Record:
                fields = {"conname": title, "constraint_name": title, "contype": code}
                return Record({**named, **fields, "constraint_type": _STANDARD_CONSTRAINTS.get(code)}, exists)

            for constraint in relation.constraints:
                code = _CONSTRAINTS[constraint.kind]
                if (code != "n" or stores_not_null) and (code != "x" or not is_standard):
                    yield row(constraint.name, code, certain and not constraint.doubt)
            if is_standard or stores_not_null:
                before, after = (self._placeholders.new(may_be_null=False) for _ in range(2))
                yield row(before + _NOT_NULL + after, "n", False)
            for trigger in () if is_standard else self._catalog.all(o.Trigger, relation.id):
                if trigger.timing == "AFTER" and trigger.per_row:
                    yield row(trigger.name, "t", False)
            if relation.gap("constraints") or relation.is_partition:
                yield Record(named, False)

    def all_constraints(self, name: str) -> Iterator[Record]:
        yield from self.constraints(name, is_standard=False)
        yield from () if name else self.domain_constraints()

    def domain_constraints(self) -> Iterator[Record]:
        for schema, domain in self.in_schemas(o.Type, ""):
            for constraint in getattr(domain, "constraints", ()):
                fields = {"conname": constraint.name, "contype": _CONSTRAINTS[constraint.kind], "conrelid": Oid("")}
                exists = self.exists(domain) and constraint.kind == "check" and not constraint.doubt
                yield Record({**fields, "connamespace": Oid(schema.id)}, exists)

    def policies(self, name: str) -> Iterator[Record]:
        for relation, named, certain in self.relations(name):
            for policy in self._catalog.all(o.Policy, relation.id):
                yield Record({**named, "policyname": policy.name}, certain and not policy.doubt)
