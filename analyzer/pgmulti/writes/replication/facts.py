"""The facts about applying a published table's rows to the subscriber's table of the same name."""

from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import find_relation
from pgmulti.writes.replication.publications import Sent
from pgmulti.writes.statements import into
from pgmulti_rules.facts import Operation, Table, Unknown, Write


def received(subscriber: Catalog, operation: Operation, sent: Sent) -> Write:
    """A table that the publisher's script does not define is taken to have the subscriber's columns."""
    name = sent.table.qualified
    table = find_relation(subscriber, (sent.table.schema, sent.table.name))
    if table is None:
        advice = "pass the subscriber's DDL for it with --schema, or leave it out of the publications"
        doubt = Unknown("unknown-table", f"{name} is published, but is not in the subscriber's schema", advice, sent.at)
        return Write(operation, Table(name, name, "unseen"), doubt=doubt)
    write = into(subscriber, operation, table, sent.columns)
    # The subscriber stops at a published column that it lacks.
    fault = next((default for default in write.defaults if isinstance(default, Unknown)), None)
    if table.kind not in ("table", "partitioned"):
        message = f"the subscriber's {name} is not an ordinary table, and logical replication refuses to write to it"
        fault = table.doubt or Unknown("not-analyzed", message, "replicate into an ordinary table", write.target.at)
    has_more = sent.columns is not None and any(column.name not in sent.columns for column in table.columns)
    return write._replace(
        doubt=fault,
        # pglogical compares the numbers of columns, and the subscriber's includes those that were dropped.
        omits_columns=has_more or table.has_dropped_columns,
        defaults=(*write.defaults, *filter(None, [sent.doubt])),
    )
