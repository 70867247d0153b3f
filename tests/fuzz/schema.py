"""What exists at one point of a case. It is read from the server's catalog, so it owes nothing to pgmulti's model."""

import re
from dataclasses import dataclass, field

# Every table has these, with this type, so that any table can become a partition and rows can be aimed at each leaf.
KEYS = ("k", "j", "i")
# Stands for the values that no sibling of a DEFAULT partition takes.
OTHER_KEY = 9

# As a function, so that its plan is kept and no object of the case can capture one of its names.
READER = """
CREATE SCHEMA harness;
CREATE FUNCTION harness.read(first oid, path name[]) RETURNS json LANGUAGE plpgsql STABLE
SET search_path = pg_catalog SET enable_seqscan = off SET enable_bitmapscan = off AS $$BEGIN RETURN json_build_array(
  path,
  (SELECT json_agg(json_build_array(oid::int8, nspname))
   FROM pg_namespace WHERE oid >= first OR oid = pg_my_temp_schema()),
  (SELECT json_agg(json_build_array(
      relnamespace::int8, relname, oid::int8, relkind, relfilenode::int8, relispartition,
      CASE WHEN relispartition THEN pg_get_expr(relpartbound, oid) END,
      CASE WHEN relkind = 'p' THEN pg_get_partkeydef(oid) END,
      ARRAY(SELECT inhparent::int8 FROM pg_inherits WHERE inhrelid = c.oid),
      ARRAY(SELECT tgname FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal),
      ARRAY(SELECT json_build_array(attname, atttypid::int8, format_type(atttypid, atttypmod), attidentity <> '',
                                    {generated}, attinhcount > 0)
            FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND relkind <> 'S'
            ORDER BY attnum)))
   FROM pg_class c WHERE oid >= first AND relkind IN ('r', 'p', 'v', 'm', 'S')),
  (SELECT json_agg(json_build_array(
      pronamespace::int8, proname, proargtypes::oid[]::int8[], prorettype::int8, proargnames, pronargdefaults,
      provariadic <> 0, oid::int8, prosrc))
   FROM pg_proc WHERE oid >= first),
  (SELECT json_agg(json_build_array(
      typnamespace::int8, typname, oid::int8, typtype, typbasetype::int8, typarray::int8,
      ARRAY(SELECT conname FROM pg_constraint WHERE contypid = t.oid AND contype = 'c')))
   FROM pg_type t WHERE oid >= first AND (typtype IN ('d', 'e') OR typtype = 'c' AND typname LIKE 'pair%')),
  (SELECT json_agg(json_build_array(oprnamespace::int8, oprname, oid::int8, oprleft::int8, oprright::int8,
                                    oprresult::int8))
   FROM pg_operator WHERE oid >= first)
); END$$"""
BUILT_IN_TYPES = """SELECT oid::int8, CASE WHEN typname ~ '^_' THEN substr(typname, 2) || '[]' ELSE typname::text END
  FROM pg_type WHERE oid < 16384"""


@dataclass
class Named:
    schema: str
    name: str

    @property
    def qualified(self):
        return f"{self.schema}.{self.name}"


@dataclass
class Type(Named):
    """`kind` is the built-in type under any domains, or else "enum", "pair" or "other"."""

    kind: str
    is_domain: bool = False
    base: "Type | None" = None
    constraints: list = field(default_factory=list)


@dataclass
class Column:
    name: str
    type: Type
    type_name: str
    identity: bool
    generated: bool
    inherited: bool


@dataclass(eq=False)
class Relation(Named):
    oid: int
    kind: str
    filenode: int
    is_partition: bool
    bound: str | None
    key: str | None
    parents: list
    triggers: list
    columns: list
    children: list = field(default_factory=list)

    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def payload(self):
        return [column for column in self.columns if column.name not in KEYS]

    @property
    def lineage(self):
        return [self, *self.parents[0].lineage] if self.is_partition else [self]

    @property
    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves] if self.kind == "p" else [self]

    @property
    def key_column(self):
        return re.search(r"\((\w+)", self.key)[1]

    @property
    def key_value(self):
        found = re.search(r"\d+", self.bound)
        return int(found[0]) if found else OTHER_KEY


@dataclass
class Function(Named):
    types: list
    result: Type
    names: list
    defaults: int
    variadic: bool
    oid: int
    source: str


@dataclass
class Operator(Named):
    oid: int
    left: Type
    right: Type
    result: Type


class Schema:
    def __init__(self, document, built_in):
        path, schemas, relations, functions, types, operators = (part or [] for part in document)
        homes = {oid: _plain(name) for oid, name in schemas}
        self.path = [_plain(name) for name in path]
        self.schemas = [Named("", name) for name in homes.values() if not name.startswith("pg_")]
        own = {}

        def type_of(oid):
            name = built_in.get(oid, "other")
            return own.get(oid) or Type("pg_catalog", name, name)

        self.types = []
        for home, name, oid, letter, base, array, constraints in sorted(types, key=lambda row: row[2]):
            kind = {"e": "enum", "c": "pair"}.get(letter) or type_of(base).kind
            own[oid] = Type(homes[home], name, kind, letter == "d", type_of(base), constraints)
            own[array] = Type(homes[home], f"{name}[]", f"{kind}[]")
            self.types.append(own[oid])
        by_oid = {}
        for home, name, oid, *traits, columns in relations:
            columns = [Column(label, type_of(type_oid), *rest) for label, type_oid, *rest in columns]
            by_oid[oid] = Relation(homes[home], name, oid, *traits, columns)
        self.relations = list(by_oid.values())
        for relation in self.relations:
            relation.parents = [by_oid[oid] for oid in relation.parents]
            for parent in relation.parents:
                parent.children.append(relation)
        self.functions = [
            Function(homes[home], name, [type_of(oid) for oid in arguments], type_of(result), names or [], *rest)
            for home, name, arguments, result, names, *rest in functions
        ]
        self.operators = [Operator(homes[home], name, oid, *map(type_of, oids)) for home, name, oid, *oids in operators]

    def of_kind(self, letters):
        return [each for each in self.relations if each.kind in letters and each.name != "sink"]

    @property
    def tables(self):
        return [table for table in self.of_kind("rp") if len(table.columns) - len(table.payload) == len(KEYS)]

    @property
    def domains(self):
        return [each for each in self.types if each.is_domain]

    def is_visible(self, subject):
        """Functions are left to overload resolution, so that a call may reach another than the one meant."""
        rivals = {Relation: self.relations, Type: self.types}.get(type(subject), [subject])
        homes = {each.schema for each in rivals if each.name == subject.name}
        return next((name for name in self.path if name in homes), None) == subject.schema


def _plain(schema):
    return "pg_temp" if schema.startswith("pg_temp") else schema
