"""CREATE, ALTER and DROP PUBLICATION.

Nothing is rejected here: a publication may stand in another file than its tables, and describe another server.
"""

from collections.abc import Iterator

from pgmulti.catalog import objects as o
from pgmulti.replay.draft import Draft
from pgmulti.semantics.names import creation_schema, find_relation, find_schema
from pgmulti.semantics.settings import current_database
from pgmulti.syntax import statements as s


def define_publication(draft: Draft, node: s.DefinePublication) -> None:
    catalog, database = draft.catalog, current_database(draft.catalog)
    draft.assumes = True
    old = catalog.named(o.Publication, database, node.name)
    if old is None or node.action == "create":
        old = o.Publication(old.id if old else catalog.new_id(), database, node.name, draft.at(), node.all_tables)
    named = tuple(member for written in node.members for member in _members(draft, written))
    gone = {key for member in named for key in (member.subject, (member.schema, member.table)) if key}
    kept = (m for m in old.members if node.action != "set" and (m.subject or (m.schema, m.table)) not in gone)
    options = dict(old.options) | {name: value or "" for name, value in node.options}
    members = (*kept, *(() if node.action == "drop" else named))
    catalog.put(old._replace(members=members, options=tuple(options.items())))


def retire_publications(draft: Draft, node: s.DropOrRenamePublications) -> None:
    catalog = draft.catalog
    draft.assumes = True
    for name in node.names:
        for found in catalog.all(o.Publication, current_database(catalog), name):
            if node.new_name:
                catalog.put(found._replace(name=node.new_name))
            else:
                catalog.remove(found.id)


def _members(draft: Draft, written: s.Published) -> Iterator[o.PublicationMember]:
    catalog = draft.catalog
    current = creation_schema(catalog) or "public"
    if not written.table:
        schema = written.schema or current
        yield o.PublicationMember(find_schema(catalog, schema) or "", schema, "", draft.at())
        return
    table = find_relation(catalog, written.table)
    if table is None:
        schema = written.table[-2] if len(written.table) > 1 else current
        yield o.PublicationMember("", schema, written.table[-1], draft.at(), written.columns, written.filtered)
        return
    # Only the current inheritance children are added, but partitions count whenever they are attached.
    for each in [table] if written.only or table.kind == "partitioned" else catalog.family(table):
        columns = written.columns and tuple(c.id if (c := each.column(name)) else name for name in written.columns)
        schema_id = catalog.get(o.Schema, each.owner)
        yield o.PublicationMember(
            each.id, schema_id.name if schema_id else "", each.name, draft.at(), columns, written.filtered
        )
