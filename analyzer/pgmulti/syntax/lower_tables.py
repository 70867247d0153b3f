"""Raw DDL about relations, and what hangs on them, to nodes."""

from __future__ import annotations

from typing import Any, Literal

from pgmulti.syntax import raw
from pgmulti.syntax import statements as s
from pgmulti.syntax.lower_queries import expression, expressions, optional, query, runnables
from pgmulti.syntax.raw import Raw

_PERSISTENCE: dict[str, s.Persistence] = {"p": "permanent", "u": "unlogged", "t": "temporary"}
_CONSTRAINTS: dict[str, Any] = {
    "CONSTR_CHECK": "check",
    "CONSTR_FOREIGN": "foreign key",
    "CONSTR_PRIMARY": "primary key",
    "CONSTR_UNIQUE": "unique",
    "CONSTR_EXCLUSION": "exclusion",
    "CONSTR_NOTNULL": "not null",
}
# Bit positions of TableLikeOption and of the TRIGGER_TYPE_ flags.
_LIKE_OPTIONS = {"constraints": 2, "defaults": 3, "generated": 4, "identity": 5, "indexes": 6}
_EVENTS = {"insert": 2, "delete": 3, "update": 4, "truncate": 5}
_TIMINGS: dict[int, Literal["BEFORE", "AFTER", "INSTEAD OF"]] = {0: "AFTER", 2: "BEFORE", 64: "INSTEAD OF"}


def constraints(nodes: list[Raw], column: str = "") -> tuple[s.Constraint, ...]:
    found: list[s.Constraint] = []
    for fields in nodes:
        kind = fields["contype"]
        if kind in _CONSTRAINTS:
            excluded = (raw.items(pair)[0]["IndexElem"].get("name", "expr") for pair in fields.get("exclusions", ()))
            columns = raw.names(fields.get("keys") or fields.get("fk_attrs")) or tuple(excluded)
            found.append(
                s.Constraint(
                    _CONSTRAINTS[kind],
                    fields.get("conname") or fields.get("indexname", ""),
                    columns or ((column,) if column else ()),
                    optional(fields.get("raw_expr")),
                    raw.relation_name(fields["pktable"]) if "pktable" in fields else (),
                    raw.names(fields.get("pk_attrs")),
                    "deferrable" in fields,
                    "is_enforced" in fields or kind not in ("CONSTR_CHECK", "CONSTR_FOREIGN"),
                    "is_no_inherit" not in fields,
                    fields.get("location", 0),
                )
            )
        elif found and kind in ("CONSTR_ATTR_DEFERRABLE", "CONSTR_ATTR_DEFERRED"):
            found[-1] = found[-1]._replace(deferrable=True)
        elif found and kind == "CONSTR_ATTR_NOT_ENFORCED":
            found[-1] = found[-1]._replace(enforced=False)
    return tuple(found)


def _sequence_name(identity: Raw) -> tuple[str, ...]:
    name = raw.definitions(identity.get("options")).get("sequence_name")
    return raw.dotted(name) if name else ()


def column_definition(fields: Raw) -> s.ColumnDefinition:
    clauses = raw.each(fields.get("constraints"), "Constraint")
    by_kind = {clause["contype"]: clause for clause in clauses}
    generated = by_kind.get("CONSTR_GENERATED")
    return s.ColumnDefinition(
        fields["colname"],
        raw.type_name(fields["typeName"]) if "typeName" in fields else None,
        optional((generated or by_kind.get("CONSTR_DEFAULT", {})).get("raw_expr")),
        "" if not generated else "virtual" if generated["generated_kind"] == "v" else "stored",
        "CONSTR_IDENTITY" in by_kind,
        _sequence_name(by_kind.get("CONSTR_IDENTITY", {})),
        constraints(clauses, fields["colname"]),
        fields.get("location", 0),
    )


def _element(node: Raw) -> s.ColumnDefinition | s.Like | s.Constraint:
    tag, fields = raw.unwrap(node)
    if tag == "ColumnDef":
        return column_definition(fields)
    if tag == "Constraint":
        return constraints([fields])[0]
    including = frozenset(name for name, bit in _LIKE_OPTIONS.items() if fields.get("options", 0) >> bit & 1)
    return s.Like(raw.relation_name(fields["relation"]), including)


def _new_relation(relation: Raw, clauses: Raw, if_not_exists: bool) -> s.CreateTable:
    return s.CreateTable(
        raw.relation_name(relation),
        at=relation.get("location", 0),
        persistence=_PERSISTENCE[relation["relpersistence"]],
        if_not_exists=if_not_exists,
        options=raw.options(clauses.get("options")),
        access_method=clauses.get("accessMethod", ""),
        drop_on_commit="ONCOMMIT_DROP" in (clauses.get("oncommit"), clauses.get("onCommit")),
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


def _table_change(fields: Raw) -> s.TableChange | None:
    action, name = fields["subtype"].removeprefix("AT_"), fields.get("name", "")
    detail = raw.unwrap(fields["def"])[1] if "def" in fields else {}
    if_exists, cascade = "missing_ok" in fields, fields.get("behavior") == "DROP_CASCADE"
    if action.startswith(("Enable", "Disable")) and "RowSecurity" not in action:
        when: Any = next((word for word in ("always", "replica") if word in action.lower()), "origin")
        return s.Enable("rule" if "Rule" in action else "trigger", name, "never" if "Disable" in action else when)
    match action:
        case "AddColumn":
            return s.AddColumn(column_definition(detail), if_exists)
        case "AlterColumnType":
            return s.AlterColumn("type", name, raw.type_name(detail["typeName"]), optional(detail.get("raw_default")))
        case "ColumnDefault":
            return s.AlterColumn("default", name, value=optional(fields.get("def")))
        case "SetExpression":
            return s.AlterColumn("expression", name, value=expression(fields["def"]))
        case "SetNotNull":
            return s.Constraint("not null", columns=(name,))
        case "DropNotNull":
            return s.AlterColumn("drop not null", name)
        case "DropExpression":
            return s.AlterColumn("drop expression", name)
        case "AddIdentity":
            return s.AlterColumn("add identity", name, sequence=_sequence_name(detail))
        case "DropIdentity":
            return s.AlterColumn("drop identity", name)
        case "DropColumn" | "DropConstraint":
            return s.DropMember("column" if action == "DropColumn" else "constraint", name, if_exists, cascade)
        case "AddConstraint":
            return constraints([detail])[0]
        case "AlterConstraint" if "alterEnforceability" in detail:
            return s.AlterConstraint(detail["conname"], "is_enforced" in detail)
        case "AttachPartition" | "DetachPartition":
            return s.Link("attach" if action == "AttachPartition" else "detach", raw.relation_name(detail["name"]))
        case "AddInherit" | "DropInherit":
            return s.Link("inherit" if action == "AddInherit" else "no inherit", raw.relation_name(detail))
        case "AddOf" | "DropOf":
            return s.Link("of" if action == "AddOf" else "not of", raw.names(detail.get("names")))
        case "SetLogged" | "SetUnLogged":
            return s.SetStorage("persistence", "permanent" if action == "SetLogged" else "unlogged")
        case "SetAccessMethod":
            return s.SetStorage("access method", name)
        case "EnableRowSecurity" | "DisableRowSecurity":
            return s.SetStorage("row security", "on" if action == "EnableRowSecurity" else "")
        case "DropOids":
            return s.SetOptions((("oids", None),), False)
        case "SetRelOptions" | "ResetRelOptions" | "GenericOptions":
            return s.SetOptions(raw.options(detail["items"], action == "ResetRelOptions"), action == "GenericOptions")
    return None


def alter_table(fields: Raw) -> s.Node:
    changes = [_table_change(command) for command in raw.each(fields["cmds"], "AlterTableCmd")]
    if fields["objtype"] in ("OBJECT_INDEX", "OBJECT_SEQUENCE") or not any(changes):
        return s.Irrelevant("AlterTableStmt")
    only = "inh" not in fields["relation"] and fields["objtype"] != "OBJECT_TYPE"
    name = raw.relation_name(fields["relation"])
    return s.AlterTable(name, tuple(filter(None, changes)), only, "missing_ok" in fields)


def create_trigger(fields: Raw) -> s.CreateTrigger:
    return s.CreateTrigger(
        fields["trigname"],
        raw.relation_name(fields["relation"]),
        _TIMINGS[fields.get("timing", 0)],
        frozenset(event for event, bit in _EVENTS.items() if fields["events"] >> bit & 1),
        "row" in fields,
        any("isNew" in table for table in raw.each(fields.get("transitionRels"), "TriggerTransition")),
        raw.names(fields["funcname"]),
        raw.names(fields.get("columns")),
        optional(fields.get("whenClause")),
        "replace" in fields,
        tuple(table["name"] for table in raw.each(fields.get("transitionRels"), "TriggerTransition")),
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
    )


def refresh(fields: Raw) -> s.Refresh:
    return s.Refresh(raw.table_ref(fields["relation"]), "skipData" not in fields, "concurrent" in fields)
