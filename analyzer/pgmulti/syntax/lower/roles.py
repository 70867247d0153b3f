"""Converts statements about roles and owners to nodes. They decide whom row-level security applies to."""

from collections.abc import Callable

from pgmulti.syntax import statements as s
from pgmulti.syntax.lower import raw
from pgmulti.syntax.lower.raw import Raw


def _role(specification: Raw) -> str:
    """The role's name, or an empty one for CURRENT_USER and the like."""
    return str(specification.get("rolename", ""))


def _roles(nodes: list[Raw] | None) -> tuple[str, ...]:
    return tuple(map(_role, raw.each(nodes, "RoleSpec")))


ACCESS_CHANGES: dict[str, Callable[[Raw], s.SetAccess]] = {
    "AT_ChangeOwner": lambda f: s.SetAccess(owner=_role(f["newowner"])),
    "AT_ForceRowSecurity": lambda f: s.SetAccess(forces_row_security=True),
    "AT_NoForceRowSecurity": lambda f: s.SetAccess(forces_row_security=False),
}


def alter_access(fields: Raw) -> s.AlterAccess | None:
    """The node for an ALTER TABLE that changes only the owner or FORCE ROW LEVEL SECURITY, and otherwise None."""
    commands = raw.each(fields["cmds"], "AlterTableCmd")
    if fields["objtype"] != "OBJECT_TABLE" or not all(each["subtype"] in ACCESS_CHANGES for each in commands):
        return None
    changes = tuple(ACCESS_CHANGES[each["subtype"]](each) for each in commands)
    return s.AlterAccess(raw.relation_name(fields["relation"]), changes)


def define_role(fields: Raw) -> s.DefineRole:
    given = raw.definitions(fields.get("options"))
    flags = (
        raw.text(given[name]) == "true" if name in given else None for name in ("superuser", "bypassrls", "inherit")
    )
    member_of, members = (_roles(raw.items(given[key])) if key in given else () for key in ("addroleto", "rolemembers"))
    is_new = isinstance(fields["role"], str)
    superuser, bypasses_row_security, inherits = flags
    name = fields["role"] if is_new else _role(fields["role"])
    added = members if is_new or fields.get("action", 0) > 0 else ()
    return s.DefineRole(name, is_new, superuser, bypasses_row_security, inherits, member_of, added)


def grant_role(fields: Raw) -> s.GrantRole:
    granted = tuple(
        each["priv_name"] for each in raw.each(fields["granted_roles"], "AccessPriv") if "priv_name" in each
    )
    inherit = dict(raw.options(fields.get("opt"))).get("inherit")
    if "is_grant" not in fields:
        # REVOKE ADMIN OPTION FOR leaves the membership.
        return s.GrantRole(granted if inherit or "opt" not in fields else (), _roles(fields["grantee_roles"]), False)
    return s.GrantRole(granted, _roles(fields["grantee_roles"]), None if inherit is None else inherit == "true")


def reassign_owned(fields: Raw) -> s.ReassignOwned:
    return s.ReassignOwned(_roles(fields["roles"]), _role(fields["newrole"]))
