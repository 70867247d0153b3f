"""Validates a snapshot's entries against format 1, which docs/snapshots.md describes."""

from collections.abc import Callable
from typing import Any, get_args

from pgmulti.catalog import objects as o

Fields = dict[str, Any]
# What a field must be, in words, and the test for it.
_Shape = tuple[str, Callable[[Any], bool]]
# A field's name, and the test for it.
Test = tuple[str, Callable[[Any], bool]]

_PLACED = ("schema", "name")
_MEMBER = ("schema", "relation", "name")
# The fields without which an entry cannot even be placed. Kinds that are not listed are not loaded.
NAMED_BY = {
    **dict.fromkeys(("setting", "schema", "access_method", "wrapper", "server"), ("name",)),
    **dict.fromkeys(("event_trigger", "publication"), ("name",)),
    **dict.fromkeys(("extension", "type", "function", "builtin_function", "operator", "relation"), _PLACED),
    **dict.fromkeys(("column", "constraint", "index", "trigger", "rule", "policy"), _MEMBER),
    "domain_constraint": ("schema", "domain", "name"),
    **dict.fromkeys(("statistics", "unread_statements"), ("name",)),
    "inserted_rows": _PLACED,
    "statement": ("text",),
    "cast": ("source", "target"),
    "published_table": ("publication", "schema", "relation"),
}
# What tells two of one name apart.
OVERLOADED_BY = {"function": ("arguments",), "builtin_function": ("arguments",), "operator": ("left", "right")}


def _is_text(value: Any) -> bool:
    return type(value) is str


def _are_texts(value: Any, count: int | None = None) -> bool:
    return type(value) is list and all(map(_is_text, value)) and count in (None, len(value))


def _are_names(value: Any) -> bool:
    return type(value) is list and all(_are_texts(each, 2) for each in value)


def _one_of(*values: object) -> _Shape:
    return f"one of {', '.join(map(str, values))}", lambda value: type(value) is type(values[0]) and value in values


def _between(low: int, high: int) -> _Shape:
    return f"a number from {low} to {high}", lambda value: type(value) in (int, float) and low <= value <= high


_TEXT: _Shape = ("text", _is_text)
_FLAG: _Shape = ("true", lambda value: value is True)
_TEXTS: _Shape = ("a list of texts", _are_texts)
_ENABLED = _one_of("origin", "always", "replica", "never")
_COUNT: _Shape = ("a count", lambda value: type(value) is int and 0 <= value < 2**80)
_BATCH_SIZE: _Shape = ("text", lambda value: type(value) in (str, int))


def _shapes(texts: str = "", flags: str = "", lists: str = "", **others: _Shape) -> dict[str, _Shape]:
    listed = ((texts, _TEXT), (flags, _FLAG), (lists, _TEXTS))
    return {name: shape for names, shape in listed for name in names.split()} | others


SHAPES = {
    "setting": _shapes("value"),
    "schema": _shapes(flags="is_user"),
    "extension": _shapes(lists="requires"),
    "access_method": _shapes("handler extension"),
    "wrapper": _shapes("handler extension"),
    "server": _shapes("wrapper updatable", batch_size=_BATCH_SIZE),
    "type": _shapes(
        "category base default extension",
        "preferred not_null",
        "default_calls io_functions",
        kind=_one_of("base", "domain", "enum", "range", "multirange", "pseudo"),
        length=_between(-2, 2**15),
        alignment=_one_of(1, 2, 4, 8),
    ),
    "domain_constraint": _shapes("definition"),
    "function": _shapes("arguments result definition extension", "aggregate part_of_type"),
    "builtin_function": _shapes("arguments definition"),
    "operator": _shapes("left right function extension"),
    "cast": _shapes("function extension", "through_text part_of_type", context=_one_of(*get_args(o.Context))),
    "relation": _shapes(
        "partition_bound of_type access_method server query extension tablespace updatable owner managed_by",
        "unlogged row_security force_row_security",
        "options",
        kind=_one_of(*(kind for kind in get_args(o.RelationKind) if kind != "unseen")),
        parents=("a list of [schema, name]", _are_names),
        owned_by=("[schema, table, column]", lambda value: _are_texts(value, 3)),
        batch_size=_BATCH_SIZE,
        rows=_between(-1, 2**63),
    ),
    "column": _shapes(
        "type default identity",
        "not_null inherited",
        "default_calls",
        generated=_one_of("stored", "virtual"),
        average_width=_between(0, 2**31),
    ),
    "constraint": _shapes("definition"),
    "index": _shapes("definition"),
    "trigger": _shapes("definition", enabled=_ENABLED),
    "rule": _shapes("definition", enabled=_ENABLED),
    "policy": _shapes("using check", command=_one_of("all", "select", "insert", "update", "delete")),
    "event_trigger": _shapes("function event", lists="tags", enabled=_ENABLED),
    "publication": _shapes("", "all_tables via_partition_root generated_columns", "schemas publish"),
    "published_table": _shapes("where", lists="columns"),
    "statistics": _shapes("track track_utility", "preloaded", access=_one_of("granted", "denied", "not installed")),
    "inserted_rows": _shapes(rows=_COUNT),
    "unread_statements": _shapes(statements=_COUNT, calls=_COUNT, wal_bytes=_COUNT),
    "statement": _shapes(flags="cut", level=_one_of("top", "nested"))
    | dict.fromkeys(("calls", "rows", "wal_bytes", "wal_records", "wal_fpi"), _COUNT),
}


def value_tests(kind: str, fields: Fields) -> list[Test]:
    """The tests for the fields that need more than a check of their JSON type."""
    return [(name, shape[1]) for name, shape in SHAPES[kind].items() if name in fields and shape is not _TEXT]


def remove_faults(kind: str, fields: Fields) -> str:
    """Remove the invalid fields, and say what was wrong. Null and false count as absent."""
    fault, shapes = "", SHAPES[kind]
    for name, value in list(fields.items()):
        if value is None or (value is False and shapes.get(name) is _FLAG):
            del fields[name]
        elif name in shapes and not shapes[name][1](value):
            del fields[name]
            fault = fault or f'its "{name}" is not {shapes[name][0]}'
    return fault
