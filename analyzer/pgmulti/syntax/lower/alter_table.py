"""Converts the subcommands of ALTER TABLE to nodes."""

from collections.abc import Callable
from typing import Any

from pgmulti.syntax import statements as s
from pgmulti.syntax.lower import raw
from pgmulti.syntax.lower.queries import expression, optional
from pgmulti.syntax.lower.raw import Raw
from pgmulti.syntax.lower.roles import ACCESS_CHANGES
from pgmulti.syntax.lower.tables import column_definition, constraint, sequence_name


def alter_table(fields: Raw) -> s.Node:
    changes = []
    for node in fields["cmds"]:
        command = node["AlterTableCmd"]
        if (lower := _CHANGES.get(command["subtype"])) and (change := lower(command)):
            changes.append(change)
    kind, relation = fields["objtype"], fields["relation"]
    if all(type(change) is s.SetAccess for change in changes) or kind in ("OBJECT_INDEX", "OBJECT_SEQUENCE"):
        return s.Irrelevant("AlterTableStmt")
    only = "inh" not in relation and kind != "OBJECT_TYPE"
    return s.AlterTable(raw.relation_name(relation), tuple(changes), only, "missing_ok" in fields)


def _detail(command: Raw) -> Raw:
    return raw.unwrap(command["def"])[1]


def _drop(kind: Any) -> Callable[[Raw], s.DropMember]:
    return lambda f: s.DropMember(kind, f["name"], "missing_ok" in f, f.get("behavior") == "DROP_CASCADE")


def _enable(kind: Any, when: Any) -> Callable[[Raw], s.Enable]:
    return lambda f: s.Enable(kind, f.get("name", ""), when)


def _column_type(command: Raw) -> s.AlterColumn:
    detail = _detail(command)
    using = optional(detail.get("raw_default"))
    return s.AlterColumn("type", command["name"], raw.type_name(detail["typeName"]), using)


def _enforcement(command: Raw) -> s.AlterConstraint | None:
    detail = _detail(command)
    return s.AlterConstraint(detail["conname"], "is_enforced" in detail) if "alterEnforceability" in detail else None


_CHANGES: dict[str, Callable[[Raw], s.TableChange | None]] = {
    "AT_AddColumn": lambda f: s.AddColumn(column_definition(_detail(f)), "missing_ok" in f),
    "AT_AlterColumnType": _column_type,
    "AT_ColumnDefault": lambda f: s.AlterColumn("default", f["name"], value=optional(f.get("def"))),
    "AT_SetExpression": lambda f: s.AlterColumn("expression", f["name"], value=expression(f["def"])),
    "AT_SetNotNull": lambda f: s.Constraint("not null", columns=(f["name"],)),
    "AT_DropNotNull": lambda f: s.AlterColumn("drop not null", f["name"]),
    "AT_DropExpression": lambda f: s.AlterColumn("drop expression", f["name"]),
    "AT_AddIdentity": lambda f: s.AlterColumn("add identity", f["name"], sequence=sequence_name(_detail(f))),
    "AT_DropIdentity": lambda f: s.AlterColumn("drop identity", f["name"]),
    "AT_DropColumn": _drop("column"),
    "AT_DropConstraint": _drop("constraint"),
    "AT_AddConstraint": lambda f: constraint(f["def"]["Constraint"]),
    "AT_AlterConstraint": _enforcement,
    "AT_AttachPartition": lambda f: s.Link("attach", raw.relation_name(_detail(f)["name"])),
    "AT_DetachPartition": lambda f: s.Link("detach", raw.relation_name(_detail(f)["name"])),
    "AT_AddInherit": lambda f: s.Link("inherit", raw.relation_name(_detail(f))),
    "AT_DropInherit": lambda f: s.Link("no inherit", raw.relation_name(_detail(f))),
    "AT_AddOf": lambda f: s.Link("of", raw.names(_detail(f).get("names"))),
    "AT_DropOf": lambda f: s.Link("not of", ()),
    "AT_SetLogged": lambda f: s.SetStorage("persistence", "permanent"),
    "AT_SetUnLogged": lambda f: s.SetStorage("persistence", "unlogged"),
    "AT_SetAccessMethod": lambda f: s.SetStorage("access method", f.get("name", "")),
    "AT_SetTableSpace": lambda f: s.SetStorage("tablespace", f["name"]),
    "AT_EnableRowSecurity": lambda f: s.SetStorage("row security", "on"),
    "AT_DisableRowSecurity": lambda f: s.SetStorage("row security", ""),
    "AT_DropOids": lambda f: s.SetOptions((("oids", None),), False),
    "AT_SetRelOptions": lambda f: s.SetOptions(raw.options(_detail(f)["items"]), False),
    "AT_ResetRelOptions": lambda f: s.SetOptions(raw.options(_detail(f)["items"], reset=True), False),
    "AT_GenericOptions": lambda f: s.SetOptions(raw.options(_detail(f)["items"]), True),
    **ACCESS_CHANGES,
    **dict.fromkeys(("AT_EnableTrig", "AT_EnableTrigAll", "AT_EnableTrigUser"), _enable("trigger", "origin")),
    **dict.fromkeys(("AT_DisableTrig", "AT_DisableTrigAll", "AT_DisableTrigUser"), _enable("trigger", "never")),
    "AT_EnableAlwaysTrig": _enable("trigger", "always"),
    "AT_EnableReplicaTrig": _enable("trigger", "replica"),
    "AT_EnableRule": _enable("rule", "origin"),
    "AT_EnableAlwaysRule": _enable("rule", "always"),
    "AT_EnableReplicaRule": _enable("rule", "replica"),
    "AT_DisableRule": _enable("rule", "never"),
}
