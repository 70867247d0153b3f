"""The names in a declarative change or a precondition, as Liquibase gives them to PostgreSQL."""

from typing import NamedTuple

from pgmulti.source.layouts.liquibase.nodes import Node
from pgmulti.source.layouts.liquibase.properties import Properties
from pgmulti.source.lexer import clip_name
from pgmulti.source.placeholders import quote_name


class Names(NamedTuple):
    """Reads the names of one node. `quoting` is the objectQuotingStrategy."""

    node: Node
    properties: Properties
    quoting: str

    def stored(self, attribute: str) -> str:
        """By default, a name keeps its case only if that is mixed."""
        name = self.properties.get(self.node, attribute)
        is_mixed = name != name.upper() and self.quoting != "QUOTE_ONLY_RESERVED_WORDS"
        return clip_name(name if is_mixed or self.quoting == "QUOTE_ALL_OBJECTS" or "${" in name else name.lower())

    def sql(self, *attributes: str) -> str:
        """The dotted name of those attributes that are given."""
        return ".".join(quote_name(name) for name in map(self.stored, attributes) if name)
