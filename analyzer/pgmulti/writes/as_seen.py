"""The facts of a write if the SQL that was read all ran, and nothing else changed its tables."""

import functools

from pgmulti.catalog.store import Catalog
from pgmulti_rules.facts import Calls, Default, Table, Trigger, VolatileCall, Write


def as_seen(catalog: Catalog, write: Write, with_guesses: bool = False) -> Write:
    """The write without the doubts over its triggers and defaults. See `Catalog.as_seen`."""

    def table(facts: Table) -> Table:
        with catalog.as_seen(with_guesses):
            triggers = [
                each._replace(doubt=None) if isinstance(each, Trigger) and catalog.overlooks(each.doubt) else each
                for each in facts.triggers
            ]
        return facts._replace(triggers=tuple(triggers))

    def calls(find: Calls) -> tuple[VolatileCall, ...]:
        with catalog.as_seen(with_guesses):
            return find()

    return write._replace(
        target=table(write.target),
        leaves=tuple(map(table, write.leaves)),
        defaults=tuple(
            each._replace(calls=functools.partial(calls, each.calls)) if isinstance(each, Default) else each
            for each in write.defaults
        ),
        where_calls=functools.partial(calls, write.where_calls),
    )
