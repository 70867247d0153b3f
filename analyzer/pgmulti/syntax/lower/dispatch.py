"""Converts a statement by its type. A type that is neither converted nor listed as irrelevant puts tables in doubt."""

from collections.abc import Callable

from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.syntax import statements as s
from pgmulti.syntax.lower import indexes, objects, publications, queries, raw, roles, tables
from pgmulti.syntax.lower.alter_table import alter_table
from pgmulti.syntax.lower.raw import Raw

# IMPORT FOREIGN SCHEMA only creates tables, which stay unseen. The new members of ALTER EXTENSION UPDATE do too.
_IRRELEVANT_KINDS = """
    AlterCollation AlterDatabase AlterDatabaseRefreshColl AlterDefaultPrivileges AlterEnum
    AlterExtension AlterObjectDepends AlterOpFamily AlterOperator AlterOwner AlterStats
    AlterSubscription AlterSystem AlterTSConfiguration AlterTSDictionary AlterTableSpaceOptions
    AlterType AlterUserMapping CheckPoint ClosePortal Cluster Comment ConstraintsSet CreateConversion CreateOpClass
    CreateOpFamily CreatePLang CreateStats CreateSubscription CreateTableSpace
    CreateTransform CreateUserMapping DeclareCursor DropRole DropSubscription DropTableSpace DropUserMapping Fetch
    Grant ImportForeignSchema Listen Load Lock Notify Reindex SecLabel Unlisten Vacuum
    VariableShow
"""
IRRELEVANT = frozenset(_IRRELEVANT_KINDS.split())
_IRRELEVANT_BY_TAG = {f"{kind}Stmt".encode(): s.Irrelevant(f"{kind}Stmt") for kind in IRRELEVANT}
_FIRES = {"O": "origin", "A": "always", "R": "replica", "D": "never"}
_STATEMENT = b'{"stmt":{"'


def without_decoding(tree: bytes) -> s.Irrelevant | None:
    """The node for a single irrelevant statement, such as a dump's many GRANTs, found without decoding the JSON."""
    start = tree.find(_STATEMENT, 0, 64) + len(_STATEMENT)
    found = _IRRELEVANT_BY_TAG.get(tree[start : tree.find(b'"', start)])
    return found if found and tree.count(_STATEMENT) == 1 else None


def lower(node: Raw) -> s.Node:
    [(tag, fields)] = node.items()
    kind = tag[: -len("Stmt")]
    if kind in LOWERED:
        return LOWERED[kind](fields)
    if tag in queries.RUNNABLE:
        return queries.runnable(node)
    return s.Irrelevant(tag) if kind in IRRELEVANT else s.Unmodelled(tag)


def _copy(fields: Raw) -> s.Node:
    if "query" in fields:
        return lower(fields["query"])
    return tables.copy_from(fields) if "is_from" in fields else s.Irrelevant("CopyStmt")


def _explain(fields: Raw) -> s.Node:
    analyze = dict(raw.options(fields.get("options"))).get("analyze") or "off"
    # EXPLAIN never runs a REFRESH, with or without ANALYZE.
    runs = parse_boolean(analyze) and "RefreshMatViewStmt" not in fields["query"]
    return lower(fields["query"]) if runs else s.Irrelevant("ExplainStmt")


def _create_schema(fields: Raw) -> s.CreateSchema:
    name = fields.get("schemaname") or fields["authrole"].get("rolename", "$user")
    return s.CreateSchema(name, "if_not_exists" in fields, tuple(map(lower, fields.get("schemaElts", ()))))


def _prepare(fields: Raw) -> s.Prepare:
    types = tuple(map(raw.type_name, raw.each(fields.get("argtypes"), "TypeName")))
    return s.Prepare(fields["name"], types, lower(fields["query"]))


def _discard(fields: Raw) -> s.Node:
    if fields["target"] in ("DISCARD_ALL", "DISCARD_TEMP"):
        return s.Discard(fields["target"] == "DISCARD_ALL")
    return s.Irrelevant("DiscardStmt")


def _alter_wrapper(fields: Raw) -> s.Node:
    changes_handler = "handler" in raw.definitions(fields.get("func_options"))
    return objects.define_wrapper(fields) if changes_handler else s.Irrelevant("AlterFdwStmt")


def _alter_role_set(fields: Raw) -> s.Node:
    """Only ALL and CURRENT_USER are known to be the role that runs the scripts."""
    if "rolename" in fields.get("role", {}):
        return s.Irrelevant("AlterRoleSetStmt")
    return s.SetDefault(fields.get("database", ""), objects.setting(fields["setstmt"]))


def _move_all(fields: Raw) -> s.Node:
    if fields["objtype"] == "OBJECT_INDEX":
        return s.Irrelevant("AlterTableMoveAllStmt")
    source, target = fields["orig_tablespacename"], fields["new_tablespacename"]
    return s.MoveAll(fields["objtype"] == "OBJECT_MATVIEW", source, target, "roles" in fields)


LOWERED: dict[str, Callable[[Raw], s.Node]] = {
    "Select": tables.select,
    "Copy": _copy,
    "Explain": _explain,
    "Prepare": _prepare,
    "Execute": tables.execute,
    "Deallocate": lambda f: s.Deallocate(f.get("name", "")),
    "Do": lambda f: s.Do(objects.body(f["args"], "plpgsql")),
    "Call": lambda f: s.CallProcedure(queries.call(f["funccall"])),
    "RefreshMatView": tables.refresh,
    "Truncate": tables.truncate,
    "Create": tables.create_table,
    "CreateForeignTable": tables.create_foreign_table,
    "CompositeType": tables.create_composite,
    "CreateTableAs": tables.create_as,
    "View": tables.create_view,
    "CreateSeq": tables.create_sequence,
    "Index": indexes.create,
    "AlterSeq": tables.alter_sequence,
    "AlterTable": lambda f: roles.alter_access(f) or alter_table(f),
    "AlterTableMoveAll": _move_all,
    "CreateTrig": tables.create_trigger,
    "CreateEventTrig": objects.create_event_trigger,
    "AlterEventTrig": lambda f: s.EnableEventTrigger(f["trigname"], _FIRES[f["tgenabled"]]),
    "CreateRole": roles.define_role,
    "AlterRole": roles.define_role,
    "GrantRole": roles.grant_role,
    "ReassignOwned": roles.reassign_owned,
    "Rule": tables.create_rule,
    "CreatePolicy": tables.define_policy,
    "AlterPolicy": tables.define_policy,
    "CreateFunction": objects.create_function,
    "AlterFunction": objects.alter_function,
    "Define": objects.define,
    "CreateEnum": lambda f: s.CreateType(raw.names(f["typeName"]), "enum", "E"),
    "CreateRange": objects.create_range,
    "CreateCast": objects.create_cast,
    "CreateDomain": objects.create_domain,
    "AlterDomain": objects.alter_domain,
    "CreateSchema": _create_schema,
    "CreateExtension": objects.create_extension,
    "AlterExtensionContents": objects.extension_member,
    "CreateFdw": objects.define_wrapper,
    "AlterFdw": _alter_wrapper,
    "CreateAm": lambda f: s.DefineHandler("access method", f["amname"], raw.names(f["handler_name"])),
    "CreateForeignServer": objects.define_server,
    "AlterForeignServer": objects.define_server,
    "Createdb": lambda f: s.CreateDatabase(f["dbname"], dict(raw.options(f.get("options"))).get("template") or ""),
    "Dropdb": lambda f: s.Drop((s.ObjectRef("database", (f["dbname"],)),), "missing_ok" in f, False),
    "CreatePublication": publications.define,
    "AlterPublication": publications.define,
    "Drop": lambda f: publications.drop(f) or indexes.drop(f) or objects.drop(f),
    "DropOwned": lambda f: s.Unmodelled("DROP OWNED"),
    "Rename": lambda f: publications.rename(f) or indexes.rename(f) or objects.rename(f),
    "AlterObjectSchema": objects.rename,
    "VariableSet": objects.setting,
    "AlterDatabaseSet": lambda f: s.SetDefault(f["dbname"], objects.setting(f["setstmt"])),
    "AlterRoleSet": _alter_role_set,
    "Transaction": objects.transaction,
    "Discard": _discard,
}
