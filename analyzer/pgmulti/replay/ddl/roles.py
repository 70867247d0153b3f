"""Roles and table owners, as far as they decide whether row security applies."""

from typing import Literal

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import Setting
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Draft
from pgmulti.semantics.names import find_relation
from pgmulti.semantics.settings import setting
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax import statements as s

# The superuser that initdb creates by default.
_USUAL_SUPERUSER = "postgres"


def current_role(catalog: Catalog) -> str | None:
    """The role that the script has set. Empty for the one that logged in, and None where it is not known."""
    role = setting(catalog, "role")
    if role in (None, "none"):
        name = "session_authorization"
        found = catalog.note(Setting, "local", name) or catalog.note(Setting, "session", name)
        role = found.value if found else None
    if role is None:
        return ""
    return role if isinstance(role, str) and not placeholders_in(role) else None


def row_security(catalog: Catalog, table: o.Relation) -> Literal["exempt", "applies", "may apply"]:
    """For the current role. One that the input does not create is taken to be an ordinary role."""
    if not table.row_security:
        return "exempt"
    name = current_role(catalog)
    if not name:
        return "may apply"
    role = catalog.named(o.Role, "", name)
    if role and (role.superuser or role.bypasses_row_security):
        return "exempt"
    if not table.forces_row_security:
        if table.owning_role is None:
            return "may apply"
        if table.owning_role in _privileges_of(catalog, name):
            return "exempt"
    return "may apply" if name == _USUAL_SUPERUSER or table.doubt else "applies"


def _privileges_of(catalog: Catalog, name: str) -> set[str]:
    """The role, and those whose privileges it inherits."""
    found, pending = {name}, [name]
    while pending:
        if role := catalog.named(o.Role, "", pending.pop()):
            pending += role.inherits_from - found
            found |= role.inherits_from
    return found


def _named(catalog: Catalog, name: str) -> str | None:
    """What a role's name in DDL stands for. CURRENT_USER is lowered to an empty one."""
    return None if placeholders_in(name) else name or current_role(catalog)


def _role(catalog: Catalog, name: str) -> o.Role:
    return catalog.named(o.Role, "", name) or o.Role(catalog.new_id(), "", name)


def define_role(draft: Draft, node: s.DefineRole) -> None:
    catalog = draft.catalog
    draft.assumes = True  # Roles outlive a database, so one of this name may exist.
    if not (name := _named(catalog, node.name)):
        return
    role = _role(catalog, name)
    role = o.Role(role.id, "", name) if node.is_new else role
    catalog.put(
        role._replace(
            superuser=role.superuser if node.superuser is None else node.superuser,
            bypasses_row_security=(
                role.bypasses_row_security if node.bypasses_row_security is None else node.bypasses_row_security
            ),
            inherits=role.inherits if node.inherits is None else node.inherits,
        )
    )
    grant_role(draft, s.GrantRole(node.member_of, (name,), None))
    grant_role(draft, s.GrantRole((name,), node.members, None))


def grant_role(draft: Draft, node: s.GrantRole) -> None:
    catalog, granted = draft.catalog, frozenset(node.roles)
    draft.assumes = True
    for name in filter(None, (_named(catalog, member) for member in node.members)):
        role = _role(catalog, name)
        inherits = role.inherits if node.inherits is None else node.inherits
        catalog.put(
            role._replace(inherits_from=role.inherits_from | granted if inherits else role.inherits_from - granted)
        )


def reassign_owned(draft: Draft, node: s.ReassignOwned) -> None:
    catalog = draft.catalog
    draft.assumes = True
    old, new = {_named(catalog, name) for name in node.roles}, _named(catalog, node.new_role)
    for table in catalog.all(o.Relation):
        if table.owning_role in old:
            catalog.put(table._replace(owning_role=new))
        elif table.owning_role == "":
            catalog.put(table._replace(owning_role=None))  # The role that logged in may be one of them.


def alter_access(draft: Draft, node: s.AlterAccess) -> None:
    draft.assumes = True
    if table := find_relation(draft.catalog, node.name):
        for change in node.changes:
            set_access(draft, draft.catalog.relation(table.id), change, True)


def set_access(draft: Draft, table: o.Relation, node: s.SetAccess, only: bool) -> None:
    """Neither change reaches a table's partitions."""
    if node.owner is None:
        draft.catalog.put(table._replace(forces_row_security=node.forces_row_security))
    else:
        draft.catalog.put(table._replace(owning_role=_named(draft.catalog, node.owner)))
