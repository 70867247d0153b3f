"""typing.NamedTuple, made cheap to define and to copy: a commit hook defines some 150 of them on each start.

A module that uses it needs `from __future__ import annotations`. Public classes use the real one.
"""

from __future__ import annotations

import collections
import functools
import types
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import NamedTuple
else:
    # A field's accessor only knows its position, so every class can share those of one wide named tuple.
    _WIDE = collections.namedtuple("_WIDE", [f"at{position}" for position in range(32)])
    _ACCESSORS = [getattr(_WIDE, field) for field in _WIDE._fields]

    @functools.cache
    def _constructor(length: int) -> types.CodeType:
        names = "".join(f"{field}, " for field in _WIDE._fields[:length])
        return eval(f"lambda _cls, {names}: _new(_cls, ({names}))").__code__

    class _Fields(tuple):
        __slots__ = ()

        def __new__(cls, *values: Any, **named: Any) -> Any:
            """Making the constructor is most of what a named tuple costs, so that waits for its first use."""
            code = _constructor(len(cls._fields)).replace(co_varnames=("_cls", *cls._fields))
            construct = types.FunctionType(code, {"_new": tuple.__new__}, None, tuple(cls._field_defaults.values()))
            construct.__qualname__ = cls.__name__
            cls.__new__ = staticmethod(construct)
            return construct(cls, *values, **named)

        def _replace(self, /, **changes: Any) -> Any:
            values, positions = [*self], self._positions
            for field in changes:
                values[positions[field]] = changes[field]
            return tuple.__new__(type(self), values)

        def _asdict(self) -> dict[str, Any]:
            return dict(zip(self._fields, self, strict=True))

        def __getnewargs__(self) -> tuple[Any, ...]:
            return tuple(self)

        def __repr__(self) -> str:
            return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self._asdict().items())})"

    class _Definer(type):
        def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
            fields = tuple(body.get("__annotations__", ()))
            if len(fields) > len(_ACCESSORS):
                raise TypeError(f"{name} has more than {len(_ACCESSORS)} fields")
            body["_field_defaults"] = {field: body[field] for field in fields if field in body}
            body["_positions"] = {field: position for position, field in enumerate(fields)}
            body.update(zip(fields, _ACCESSORS, strict=False), __slots__=(), _fields=fields, __match_args__=fields)
            return type(name, (_Fields,), body)

    NamedTuple = type.__new__(_Definer, "NamedTuple", (), {})

__all__ = ["NamedTuple"]
