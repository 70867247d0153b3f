"""Parses a script's statements in batches.

Staying with reading, parsing or replaying for a while is quicker than taking each statement through all three,
presumably because their code and tables do not fit the processor's caches together.
"""

from collections.abc import Iterable, Iterator

from pgmulti.source.events import Event
from pgmulti.source.statement import Statement
from pgmulti.syntax.parser import Parsed, Unparsed, parse_in_script

# A list is what one statement parses to.
ParsedEvent = list[Parsed | Unparsed] | Event
_BATCH_LENGTH = 1 << 18
# What an event takes besides its text, so that a batch of short ones is bounded too.
_EVENT_LENGTH = 50


def parsed_ahead(script: Iterable[Event], server: int, in_step: bool) -> Iterator[ParsedEvent]:
    events = iter(script)
    while batch := _batch(events, 0 if in_step else _BATCH_LENGTH):
        yield from [parse_in_script(event, server) if type(event) is Statement else event for event in batch]


def _batch(events: Iterator[Event], length: int) -> list[Event]:
    """At least one event, and more until they have `length` characters."""
    batch = []
    for event in events:
        batch.append(event)
        length -= len(event.text) + _EVENT_LENGTH if type(event) is Statement else _EVENT_LENGTH
        if length <= 0:
            break
    return batch
