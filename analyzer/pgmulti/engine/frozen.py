"""A frozen, keyword-only dataclass, without the import and the code generation that cost a sixth of a small check."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar, dataclass_transform

_REQUIRED = object()


class _OfDataclass:
    """What `dataclasses.fields`, `asdict` and `replace` look for, made when they first do."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type[Frozen]) -> Any:
        import dataclasses

        defaults = {name: value for name, value in owner._defaults.items() if value is not _REQUIRED}
        twin = type(owner.__name__, (), {"__annotations__": owner._types, "__module__": owner.__module__, **defaults})
        found = getattr(dataclasses.dataclass(frozen=True, kw_only=True)(twin), self._name)
        if owner is not Frozen:
            setattr(owner, self._name, found)
        return found


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Frozen:
    _types: ClassVar[dict[str, Any]] = {}
    _defaults: ClassVar[dict[str, object]] = {}
    _required: ClassVar[set[str]] = set()
    __dataclass_fields__: ClassVar[Any] = _OfDataclass()
    __dataclass_params__: ClassVar[Any] = _OfDataclass()

    def __init_subclass__(cls) -> None:
        cls._types = cls._types | cls.__annotations__
        cls._defaults = {name: getattr(cls, name, _REQUIRED) for name in cls._types}
        cls._required = {name for name, value in cls._defaults.items() if value is _REQUIRED}

    def __init__(self, **fields: object) -> None:
        values = self._defaults | fields
        if len(values) != len(self._defaults) or not fields.keys() >= self._required:
            wrong = (fields.keys() - self._defaults.keys()) | (self._required - fields.keys())
            raise TypeError(f"{type(self).__name__}() has unknown or missing fields: {', '.join(sorted(wrong))}")
        object.__setattr__(self, "__dict__", values)

    def __setattr__(self, name: str, value: object = None) -> None:
        from dataclasses import FrozenInstanceError

        raise FrozenInstanceError(f"cannot change field {name!r}")

    __delattr__ = __setattr__

    def __eq__(self, other: object) -> bool:
        return self.__dict__ == other.__dict__ if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self.__dict__.values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.__dict__.items())})"


Result = TypeVar("Result", bound=Frozen)


def changed(result: Result, /, **fields: object) -> Result:
    """dataclasses.replace at a tenth of the cost."""
    copy = object.__new__(type(result))
    object.__setattr__(copy, "__dict__", result.__dict__ | fields)
    return copy
