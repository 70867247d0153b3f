"""Built-in and extension objects, decoded on demand from what `tests/tools/generate_builtins.py` read off servers.

A file maps each kind to names, and each name to rows. A row is fields joined by `|`, the versions first; with
none, it holds for all. It ends in `@` and a schema if its object is not in the extension's own. The id of an
extension's object has the extension's name and a colon in front.
"""

import bisect
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

import jiter

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Const, Id, Stored, Value

FOLDER = os.path.join(os.path.dirname(__file__), "generated")
# The extensions whose functions' names a project is unlikely to give its own.
WITH_DISTINCT_NAMES = ("postgis", "postgis_raster", "timescaledb", "vector")
_VOLATILITY: dict[str, Any] = {"i": "immutable", "s": "stable", "v": "volatile"}
_FUNCTION_KINDS = {"f": "function", "a": "aggregate", "w": "window", "p": "procedure"}
_CONTEXTS: dict[str, Any] = {"i": "implicit", "a": "assignment", "e": "explicit"}
_TYPE_KINDS: dict[str, Any] = {
    "b": "base",
    "c": "composite",
    "d": "domain",
    "e": "enum",
    "p": "pseudo",
    "r": "range",
    "m": "multirange",
}


@functools.cache
def _lines(package: str, kind: str) -> list[bytes]:
    """A file has one name a line, so a run decodes only the few that it asks for."""
    with open(os.path.join(FOLDER, f"{package}.json"), "rb") as file:
        content = file.read()
    start = content.find(f'\n"{kind}": {{'.encode())
    return content[start : content.index(b"\n}", start)].split(b"\n")[2:] if start >= 0 else []


def _name_in(line: bytes) -> bytes:
    return line[1 : line.index(b'": ')]


@functools.lru_cache(maxsize=4096)
def _rows(package: str, kind: str, name: str) -> list[str]:
    lines, wanted = _lines(package, kind), name.encode(errors="replace")
    position = bisect.bisect_left(lines, wanted, key=_name_in)
    if position == len(lines) or _name_in(lines[position]) != wanted or not name.isascii():
        return []
    return list(jiter.from_json(lines[position][len(wanted) + len('"": ') :].rstrip(b",")))


def _placed(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """The rows, with the schema as a last field."""
    for *fields, last in rows:
        last, _, schema = last.partition("@")
        yield [*fields, last, schema]


class Package:
    """The objects of pg_catalog or of one extension, on one version. `link` maps a file's id to the catalog's.

    An object's `owner` is pg_catalog, or the name of the schema that the extension always puts it in.
    """

    def __init__(self, name: str, server: int, link: Callable[[str], Id] = str) -> None:
        self._name = name
        self._prefix = "" if name == o.PG_CATALOG else f"{name}:"
        self._server = server
        self._link = link
        self._parameters = functools.cache(self._as_parameters)
        # Bounded, because an editor asks for every name on the way to the one that is being typed.
        self.functions = functools.lru_cache(4096)(self._functions)
        self.function = functools.cache(self._function)
        self.operators = functools.cache(self._operators)
        self.type = functools.lru_cache(4096)(self._type)
        self.cast = functools.lru_cache(4096)(self._cast)

    def rows(self, kind: str, name: str) -> Iterator[list[str]]:
        return self._current(_rows(self._name, kind, name))

    def _current(self, rows: list[str]) -> Iterator[list[str]]:
        for row in rows:
            versions, *fields = row.split("|")
            first, _, last = versions.partition("-")
            if not versions or int(first) <= self._server <= int(last or first):
                yield fields

    def names(self, kind: str) -> list[str]:
        names = (_name_in(line).decode() for line in _lines(self._name, kind))
        return [name for name in names if any(True for _ in self.rows(kind, name))]

    def all_functions(self) -> Iterator[o.Function]:
        """Decoded in one go, which for a large extension is much quicker than name by name."""
        for name, rows in jiter.from_json(b"{%b}" % b"".join(_lines(self._name, "functions"))).items():
            yield from self._as_functions(name, self._current(rows))

    def _own_id(self, name: str) -> Id:
        return self._link(self._prefix + name)

    def _as_parameters(self, types: str, names: str, defaults: int = 0) -> tuple[o.Parameter, ...]:
        ids = [self._link(name) for name in types.split(",") if name]
        labels = names.split(",") if names else [""] * len(ids)
        return tuple(
            o.Parameter(label, type_id, Stored.of(Const(type_id, Value.CONSTANT)) if len(ids) - i <= defaults else None)
            for i, (label, type_id) in enumerate(zip(labels, ids, strict=True))
        )

    def _functions(self, name: str) -> tuple[o.Function, ...]:
        return self._as_functions(name, self.rows("functions", name))

    def _as_functions(self, name: str, rows: Iterator[list[str]]) -> tuple[o.Function, ...]:
        return tuple(
            o.Function(
                self._own_id(f"{name}({types}){schema}"),
                schema or o.PG_CATALOG,
                name,
                self._parameters(types, names, int(defaults)),
                self._link(result),
                _VOLATILITY[flags[0]],
                _FUNCTION_KINDS[flags[1]],
                "!" in flags,
                "*" in flags,
                "+" in flags,
                float(cost),
                self._parameters(output_types, output_names),
            )
            for types, result, flags, cost, defaults, names, output_types, output_names, schema in _placed(rows)
        )

    def _function(self, function_id: Id) -> o.Function | None:
        return next((f for f in self.functions(function_id.partition("(")[0]) if f.id == function_id), None)

    def _operators(self, name: str) -> tuple[o.Operator, ...]:
        return tuple(
            o.Operator(
                self._own_id(f"{name}({types})"),
                o.PG_CATALOG,
                name,
                tuple(map(self._link, types.split(","))),
                self._link(function),
            )
            for types, function in self.rows("operators", name)
        )

    def _type(self, name: str) -> o.Type | None:
        for kind, category, flags, base, length, alignment, schema in _placed(self.rows("types", name)):
            return o.Type(
                self._own_id(name),
                schema or o.PG_CATALOG,
                name,
                _TYPE_KINDS[kind],
                category,
                "p" in flags,
                self._link(base),
                int(length),
                int(alignment),
                constraints=(o.Constraint(f"{name}_check", "check"),) if "c" in flags else (),
            )
        return None

    def _cast(self, name: str) -> o.Cast | None:
        for context, method, function in self.rows("casts", name):
            source, target = map(self._link, name.split(">"))
            types, through_text = (source, target), method == "i"
            return o.Cast(
                self._own_id(name),
                "",
                o.cast_name(*types),
                types,
                _CONTEXTS[context],
                self._link(function),
                through_text,
            )
        return None


@functools.cache
def builtins_of(server: int) -> Package:
    return Package(o.PG_CATALOG, server)


def extension_package(name: str, server: int, database: Id) -> Package | None:
    """An extension, with ids that are its own in `database`; None if it is not known for that version."""
    if name == o.PG_CATALOG or f"{name}.json" not in os.listdir(FOLDER):
        return None
    package = Package(name, server, lambda raw: f"{database}/{raw}" if ":" in raw.partition("(")[0] else raw)
    return package if package.names("control") else None


@functools.cache
def extensions_with(function: str, server: int) -> list[str]:
    """The extensions that have a function of this name."""
    names = sorted(file.removesuffix(".json") for file in os.listdir(FOLDER))
    return [name for name in names if name != o.PG_CATALOG and Package(name, server).functions(function)]


def has_own_releases(extension: str) -> bool:
    """Whether it is a known extension that does not come with the server, as contrib does."""
    return f"{extension}.json" in os.listdir(FOLDER) and bool(_lines(extension, "release"))
