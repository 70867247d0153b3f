"""Reads and validates the TOML of a configuration. Keys may be added, never removed or changed."""

import os
import tomllib
from collections.abc import Callable, Collection
from typing import Any

from pgmulti.replay.session_settings import SETTINGS
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.tools import TOOLS
from pgmulti.source.spelling import did_you_mean
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.profile import profile_names

_SEVERITIES = ("error", "warning", "note")


def read_fields(path: str, text: str, is_required: bool) -> dict[str, Any] | None:
    """The fields of a Configuration, or None for a pyproject.toml that has no table of ours."""
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    tools, prefix = data.get("tool"), ""
    if isinstance(tools, dict) and "pgmulti" in tools:
        if os.path.basename(path) != "pgmulti.toml" or len(data) == 1:
            data, prefix = tools["pgmulti"], "tool.pgmulti."
    elif os.path.basename(path) == "pyproject.toml":
        if is_required:
            raise InputError(f"{path}: there is no [tool.pgmulti] table")
        return None
    try:
        return _fields(_table(prefix[:-1], data), prefix, os.path.dirname(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _fields(data: dict[str, Any], prefix: str, root: str) -> dict[str, Any]:
    def resolved(path: str) -> str:
        return os.path.normpath(os.path.join(root, path))

    def paths(key: str, value: object) -> tuple[str, ...]:
        return tuple(map(resolved, _texts(key, value)))

    def profile(key: str, value: object) -> str:
        name = _text(key, value)
        if name not in profile_names() and (name.endswith(".toml") or os.path.isfile(resolved(name))):
            return resolved(name)
        return _choice(key, name, "profile", profile_names())

    readers: dict[str, Callable[[str, object], object]] = {
        "paths": paths,
        "schema": paths,
        "profile": profile,
        "settings": _settings,
        "variables": _variables,
        "severities": _severities,
        "excludes": _texts,
        "harmless": _texts,
        "bulk-loaded": _texts,
        "fail-on": lambda key, value: _choice(key, _text(key, value), "severity", (*_SEVERITIES, "never")),
        "baseline": lambda key, value: resolved(_text(key, value)),
        "single-transaction": _flag,
        "tool": lambda key, value: _choice(key, _text(key, value), "tool", sorted(TOOLS)),
        "isolate": _flag,
    }
    fields = {}
    for key, value in data.items():
        _choice(prefix[:-1], key, "key", readers)
        fields[key.replace("-", "_")] = readers[key](prefix + key, value)
    return fields


def _choice(key: str, word: str, noun: str, choices: Collection[str]) -> str:
    """Returns the word, or raises if it is none of the choices."""
    if word in choices:
        return word
    listing = f"`pgmulti {noun}s` lists them" if noun in ("rule", "profile") else f"choose from {', '.join(choices)}"
    hint = did_you_mean(word.lower(), choices, listing)
    where = f"{key}: " if key else ""
    raise InputError(f'{where}unknown {noun} "{word}"; {hint}')


def _wrong(key: str, expected: str, value: object) -> InputError:
    kinds = {bool: "a boolean", int: "a number", float: "a fraction", list: "a list", dict: "a table"}
    found = f'"{value}"' if isinstance(value, str) else kinds.get(type(value), "a date or time")
    return InputError(f"{key}: expected {expected}, not {found}")


def _text(key: str, value: object) -> str:
    if not isinstance(value, str) or not value or "\0" in value:
        raise _wrong(key, "a name in quotes", value)
    return value


def _texts(key: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise _wrong(key, f'a list, such as ["{value if isinstance(value, str) else "..."}"]', value)
    return tuple(_text(key, each) for each in value)


def _flag(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise _wrong(key, "true or false", value)
    return value


def _table(key: str, value: object) -> dict[str, Any]:
    if isinstance(value, str):  # It may hold a variable's secret value, so it is not shown.
        raise InputError(f"{key}: expected a table, [{key}], not a string")
    if not isinstance(value, dict):
        raise _wrong(key, f"a table, [{key}]", value)
    return value


def _variables(key: str, value: object, truths: tuple[str, str] = ("false", "true")) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, each in _table(key, value).items():
        if isinstance(each, dict):  # TOML reads a name with a dot as a table.
            found |= {f"{name}.{inner}": text for inner, text in _variables(f"{key}.{name}", each, truths).items()}
        elif isinstance(each, str | int):
            found[name] = truths[each] if isinstance(each, bool) else str(each)
        else:
            raise _wrong(f"{key}.{name}", "a value in quotes", each)
    return found


def _settings(key: str, value: object) -> dict[str, str]:
    given = _variables(key, value, ("off", "on"))
    return {_choice(key, name.lower(), "setting", SETTINGS): text for name, text in given.items()}


def _severities(key: str, value: object) -> dict[str, str]:
    severities = {}
    for rule, severity in _table(key, value).items():
        _choice(key, rule, "rule", RULES)
        entry = f"{key}.{rule}"
        severities[rule] = _choice(entry, _text(entry, severity), "severity", (*_SEVERITIES, "off"))
    return severities
