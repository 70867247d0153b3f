"""typing.NamedTuple, made cheap to define and to copy: a commit hook defines some 150 of them on each start.

A module that uses it needs `from __future__ import annotations`. Public classes use the real one.
"""

from __future__ import annotations

import collections
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import NamedTuple
else:
    # A field's accessor only knows its position, so every class can share those of one wide named tuple.
    _WIDE = collections.namedtuple("_WIDE", [f"at{position}" for position in range(32)])
    _ACCESSORS = [getattr(_WIDE, field) for field in _WIDE._fields]

    class _Fields(tuple):
        __slots__ = ()

        def __new__(cls, *values: Any, **named: Any) -> Any:
            """Compiling the constructor is most of what a named tuple costs, so that waits for its first use."""
            names = ", ".join(cls._fields)
            construct = eval(f"lambda _cls, {names}: _new(_cls, ({names}{',' * bool(names)}))", {"_new": tuple.__new__})
            construct.__defaults__, construct.__qualname__ = tuple(cls._field_defaults.values()), cls.__name__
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
