"""Pickles of pgmulti's own records. Loading one can build those and nothing else, so it runs no code."""

import dataclasses
import enum
import io
import pickle
from typing import Any

from pgmulti.syntax.stack import with_deep_stack

_MODULES_WITH_RECORDS = (
    "pgmulti.catalog.",
    "pgmulti.engine.",
    "pgmulti.source.",
    "pgmulti.syntax.",
    "pgmulti_rules.",
)


class _RecordsOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("decimal", "Decimal"):
            return super().find_class(module, name)
        if module.startswith(_MODULES_WITH_RECORDS) and "." not in name:
            found = super().find_class(module, name)
            is_own_class = isinstance(found, type) and found.__module__ == module
            if is_own_class and (issubclass(found, tuple | enum.Enum) or dataclasses.is_dataclass(found)):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not a record")


@with_deep_stack
def dumps(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def loads(content: bytes) -> Any:
    return _RecordsOnly(io.BytesIO(content)).load()
