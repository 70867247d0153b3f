"""Loads the dependencies that a snapshot lists only so that a later DROP ... CASCADE can be followed."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.replay.draft import Rejected
from pgmulti.replay.snapshot.context import Context
from pgmulti.replay.snapshot.format import Fields
from pgmulti.replay.uncertain.unmodelled_cascade import place_collation
from pgmulti.syntax.statements import DefineCollation


def _function(context: Context, signature: object) -> Id:
    if not isinstance(signature, str):
        raise Rejected("its support function is not given as a function signature")
    return context.function(signature)


def schema(context: Context, fields: Fields) -> None:
    if fields.get("has_collations"):
        place_collation(context.draft(), DefineCollation((fields["name"], "")))


def aggregate(context: Context, fields: Fields) -> None:
    if built_on := fields.get("built_on"):
        if not isinstance(built_on, list):
            raise Rejected('its "built_on" is not a list of texts')
        own = context.catalog.get(o.Function, _function(context, fields["signature"]))
        if own is None:
            raise Rejected('its "signature" is not its own')
        context.catalog.put(own._replace(uses=frozenset(_function(context, each) for each in built_on)))


def range_type(context: Context, fields: Fields) -> None:
    if "subtype_diff" in fields:
        context.catalog.put(context.named_type()._replace(subtype_diff=_function(context, fields["subtype_diff"])))
