"""The index of the catalog's objects by kind, name and owner."""

import bisect

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id


class Directory:
    """Object ids by name and by owner. Empty entries are deleted, so a name is a key only while it is in use."""

    def __init__(self) -> None:
        # Kind, then name, then owner, to the ids, oldest first.
        self.by_name: dict[type, dict[str, dict[Id, list[Id]]]] = {kind: {} for kind in o.KINDS}
        self.by_owner: dict[type, dict[Id, set[Id]]] = {kind: {} for kind in o.KINDS}

    def add(self, subject: o.Object) -> None:
        object_id, owner, name = subject[:3]
        by_name, by_owner = self.by_name[type(subject)], self.by_owner[type(subject)]
        bisect.insort(by_name.setdefault(name, {}).setdefault(owner, []), object_id)
        by_owner.setdefault(owner, set()).add(object_id)

    def remove(self, subject: o.Object) -> None:
        object_id, owner, name = subject[:3]
        by_name, by_owner = self.by_name[type(subject)], self.by_owner[type(subject)]
        owners = by_name[name]
        owners[owner].remove(object_id)
        if not owners[owner]:
            del owners[owner]
        if not owners:
            del by_name[name]
        by_owner[owner].remove(object_id)
        if not by_owner[owner]:
            del by_owner[owner]
