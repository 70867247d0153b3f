"""Converts DDL on relations and their triggers, rules and policies to nodes."""

from typing import Any, Literal

from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.syntax import statements as s
from pgmulti.syntax.lower import indexes, raw
from pgmulti.syntax.lower.queries import expression, expressions, optional, query, runnables
from pgmulti.syntax.lower.raw import Raw

_PERSISTENCE: dict[str, s.Persistence] = {"p": "permanent", "u": "unlogged", "t": "temporary"}
_CONSTRAINTS: dict[str, Any] = {
    "CONSTR_CHECK": "check",
    "CONSTR_FOREIGN": "foreign key",
    "CONSTR_PRIMARY": "primary key",
    "CONSTR_UNIQUE": "unique",
    "CONSTR_EXCLUSION": "exclusion",
    "CONSTR_NOTNULL": "not null",
}
_INDEXED = ("CONSTR_PRIMARY", "CONSTR_UNIQUE", "CONSTR_EXCLUSION")
# Bit positions of TableLikeOption and of the TRIGGER_TYPE_ flags.
_LIKE_OPTIONS = {"constraints": 2, "defaults": 3, "generated": 4, "identity": 5, "indexes": 6}
_EVENTS = {"insert": 2, "delete": 3, "update": 4, "truncate": 5}
_TIMINGS: dict[int, Literal["BEFORE", "AFTER", "INSTEAD OF"]] = {0: "AFTER", 2: "BEFORE", 64: "INSTEAD OF"}


def constraint(fields: Raw, column: str = "") -> s.Constraint:
    kind, get = fields["contype"], fields.get
    if listed := get("keys") or get("fk_attrs"):
        columns = raw.names(listed)
    elif "exclusions" in fields:
        columns = tuple(raw.items(pair)[0]["IndexElem"].get("name", "expr") for pair in fields["exclusions"])
    else:
        columns = (column,) if column else ()
    return s.Constraint(
        _CONSTRAINTS[kind],
        get("conname") or get("indexname", ""),
        columns,
        expression(fields["raw_expr"]) if "raw_expr" in fields else None,
        raw.relation_name(fields["pktable"]) if "pktable" in fields else (),
        raw.names(fields.get("pk_attrs")),
        "deferrable" in fields,
        "is_enforced" in fields or kind not in ("CONSTR_CHECK", "CONSTR_FOREIGN"),
        "is_no_inherit" not in fields,
        get("location", 0),
        get("indexname") or indexes.of_constraint(fields, columns) if kind in _INDEXED else None,
    )


def constraints(nodes: list[Raw], column: str = "") -> tuple[s.Constraint, ...]:
    """The constraints of a column or a domain, where DEFERRABLE and the like are clauses of their own."""
    found: list[s.Constraint] = []
    for fields in nodes:
        kind = fields["contype"]
        if kind in _CONSTRAINTS:
            found.append(constraint(fields, column))
        elif found and kind in ("CONSTR_ATTR_DEFERRABLE", "CONSTR_ATTR_DEFERRED"):
            found[-1] = found[-1]._replace(deferrable=True)
        elif found and kind == "CONSTR_ATTR_NOT_ENFORCED":
            found[-1] = found[-1]._replace(enforced=False)
    return tuple(found)


def sequence_name(identity: Raw) -> tuple[str, ...]:
    name = raw.definitions(identity.get("options")).get("sequence_name")
    return raw.dotted(name) if name else ()


def column_definition(fields: Raw) -> s.ColumnDefinition:
    clauses: list[Raw] = []
    default, identity = None, None
    generated: Literal["", "stored", "virtual"] = ""
    for node in fields.get("constraints", ()):
        clause = node["Constraint"]
        kind = clause["contype"]
        if kind == "CONSTR_GENERATED":
            default, generated = clause, "virtual" if clause["generated_kind"] == "v" else "stored"
        elif kind == "CONSTR_DEFAULT" and not generated:
            default = clause
        elif kind == "CONSTR_IDENTITY":
            identity = clause
        else:
            clauses.append(clause)
    return s.ColumnDefinition(
        fields["colname"],
        raw.type_name(fields["typeName"]) if "typeName" in fields else None,
        expression(default["raw_expr"]) if default else None,
        generated,
        identity is not None,
        sequence_name(identity) if identity else (),
        constraints(clauses, fields["colname"]) if clauses else (),
        fields.get("location", 0),
    )


def _element(node: Raw) -> s.ColumnDefinition | s.Like | s.Constraint:
    [(tag, fields)] = node.items()
    if tag == "ColumnDef":
        return column_definition(fields)
    if tag == "Constraint":
        return constraint(fields)
    including = frozenset(name for name, bit in _LIKE_OPTIONS.items() if fields.get("options", 0) >> bit & 1)
    return s.Like(raw.relation_name(fields["relation"]), including)


def _new_relation(relation: Raw, clauses: Raw, if_not_exists: bool) -> s.CreateTable:
    return s.CreateTable(
        raw.relation_name(relation),
        at=relation.get("location", 0),
        persistence=_PERSISTENCE[relation["relpersistence"]],
        if_not_exists=if_not_exists,
        options=raw.options(clauses.get("options")) + raw.namespaced_options(clauses.get("options")),
        access_method=clauses.get("accessMethod", ""),
        drop_on_commit="ONCOMMIT_DROP" in (clauses.get("oncommit"), clauses.get("onCommit")),
        tablespace=clauses.get("tablespacename") or clauses.get("tableSpaceName", ""),
    )


def create_table(fields: Raw) -> s.CreateTable:
    return _new_relation(fields["relation"], fields, "if_not_exists" in fields)._replace(
        elements=tuple(map(_element, fields.get("tableElts", ()))),
        parents=tuple(map(raw.relation_name, raw.each(fields.get("inhRelations"), "RangeVar"))),
        is_partition="partbound" in fields,
        partitioned="partspec" in fields,
        of_type=raw.type_name(fields["ofTypename"]) if "ofTypename" in fields else None,
    )


def create_foreign_table(fields: Raw) -> s.CreateTable:
    table = create_table(fields["base"])
    return table._replace(server=fields["servername"], foreign_options=raw.options(fields.get("options")))


def create_composite(fields: Raw) -> s.CreateTable:
    elements = tuple(map(_element, fields.get("coldeflist", ())))
    return _new_relation(fields["typevar"], {}, False)._replace(elements=elements, composite=True)


def execute(fields: Raw) -> s.Execute:
    return s.Execute(fields["name"], expressions(fields.get("params")))


def create_as(fields: Raw) -> s.CreateAs:
    into = fields["into"]
    tag, source = raw.unwrap(fields["query"])
    return s.CreateAs(
        _new_relation(into["rel"], into, "if_not_exists" in fields),
        raw.names(into.get("colNames")),
        execute(source) if tag == "ExecuteStmt" else query(source),
        fields.get("objtype") == "OBJECT_MATVIEW",
        "skipData" not in into,
    )


def select(fields: Raw) -> s.Node:
    first = fields
    while "larg" in first:
        first = first["larg"]
    if "intoClause" in first:
        return create_as({"into": first["intoClause"], "query": {"SelectStmt": fields}})
    return query(fields)


def create_view(fields: Raw) -> s.CreateView:
    view = _new_relation(fields["view"], fields, False)
    if fields["withCheckOption"] != "NO_CHECK_OPTION":
        view = view._replace(options=(*view.options, ("check_option", fields["withCheckOption"].split("_")[0].lower())))
    return s.CreateView(
        view, raw.names(fields.get("aliases")), query(fields["query"]["SelectStmt"]), "replace" in fields
    )


def _owned_by(fields: Raw) -> tuple[str, ...] | None:
    owner = raw.definitions(fields.get("options")).get("owned_by")
    return None if owner is None else () if raw.dotted(owner) == ("none",) else raw.dotted(owner)


def create_sequence(fields: Raw) -> s.CreateSequence:
    return s.CreateSequence(_new_relation(fields["sequence"], {}, "if_not_exists" in fields), _owned_by(fields))


def alter_sequence(fields: Raw) -> s.Node:
    owner = _owned_by(fields)
    if owner is None:
        return s.Irrelevant("AlterSeqStmt")
    return s.AlterSequence(raw.relation_name(fields["sequence"]), owner)


def _events(bits: int) -> frozenset[str]:
    return frozenset(event for event, bit in _EVENTS.items() if bits >> bit & 1)


def create_trigger(fields: Raw) -> s.CreateTrigger:
    transitions = raw.each(fields.get("transitionRels"), "TriggerTransition")
    return s.CreateTrigger(
        fields["trigname"],
        raw.relation_name(fields["relation"]),
        _TIMINGS[fields.get("timing", 0)],
        _events(fields["events"]),
        "row" in fields,
        any("isNew" in table for table in transitions),
        raw.names(fields["funcname"]),
        raw.names(fields["columns"]) if "columns" in fields else (),
        expression(fields["whenClause"]) if "whenClause" in fields else None,
        "replace" in fields,
        tuple(table["name"] for table in transitions),
        raw.names(fields.get("args")),
    )


def create_rule(fields: Raw) -> s.CreateRule:
    return s.CreateRule(
        fields["rulename"],
        raw.relation_name(fields["relation"]),
        fields["event"].removeprefix("CMD_").lower(),
        "instead" in fields,
        optional(fields.get("whereClause")),
        runnables(fields.get("actions")),
        "replace" in fields,
    )


def define_policy(fields: Raw) -> s.DefinePolicy:
    conditions = optional(fields.get("qual")), optional(fields.get("with_check"))
    return s.DefinePolicy(
        fields["policy_name"], raw.relation_name(fields["table"]), fields.get("cmd_name", ""), *conditions
    )


def copy_from(fields: Raw) -> s.Copy:
    return s.Copy(
        raw.table_ref(fields["relation"]),
        raw.names(fields.get("attlist")) or None,
        "default" in raw.definitions(fields.get("options")),
        optional(fields.get("whereClause")),
        bool(parse_boolean(dict(raw.options(fields.get("options"))).get("freeze") or "off")),
    )


def refresh(fields: Raw) -> s.Refresh:
    return s.Refresh(raw.table_ref(fields["relation"]), "skipData" not in fields, "concurrent" in fields)


def truncate(fields: Raw) -> s.Truncate:
    tables = raw.each(fields["relations"], "RangeVar")
    only = [raw.relation_name(table) for table in tables if "inh" not in table]
    return s.Truncate(tuple(map(raw.relation_name, tables)), tuple(only), fields.get("behavior") == "DROP_CASCADE")
