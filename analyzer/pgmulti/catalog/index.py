"""The keys under which the catalog finds an object."""

from __future__ import annotations

import re

from pgmulti.catalog import objects as o
from pgmulti.catalog.dependencies import uses

Key = tuple[object, ...]
DROPPED_ON_COMMIT = ("dropped on commit",)
MAY_HAVE_OTHER_MEMBERS = ("may have other members",)


def name_keys(subject: o.Object) -> list[Key]:
    """Those that nearly every statement asks for, which are kept up to date. None stands for any owner."""
    kind = type(subject)
    keys: list[Key] = [(kind,), (kind, subject.owner), (kind, subject.owner, subject.name)]
    if "${" in subject.name:
        keys.append(("with hole", kind))
    if isinstance(subject, o.Relation):
        keys.append((kind, None, subject.name))
        for parent in subject.parents:
            keys.append(("child of", parent))
        if subject.drop_on_commit:
            keys.append(DROPPED_ON_COMMIT)
    elif kind is o.Function or kind is o.Type:
        keys.append((kind, None, subject.name))
    elif isinstance(subject, o.Trigger) and subject.transition_tables:
        keys += [("transition table", subject.function, name) for name in subject.transition_tables]
    return keys


def content_keys(subject: o.Object) -> set[Key]:
    """Those that take a look at every column or constraint, which waits until somebody asks."""
    keys: set[Key] = {("uses", used) for used in uses(subject)}
    if isinstance(subject, o.Relation):
        keys.update([member_key(constraint.name) for constraint in subject.constraints])
        if subject.doubt or subject.gaps or subject.is_partition:
            keys.add(MAY_HAVE_OTHER_MEMBERS)
    elif isinstance(subject, o.Trigger):
        keys.add(member_key(subject.name))
    elif isinstance(subject, o.Function) and subject.definition and subject.definition.body.language == "sql":
        keys.update([("word", word) for word in words(subject.definition.body.text)])
    return keys


def member_key(name: str) -> Key:
    return MAY_HAVE_OTHER_MEMBERS if "${" in name else ("member", name)


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))
