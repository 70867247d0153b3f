"""Refuses a connection string that was given without quotes."""

import os
import re

from pgmulti.source.errors import InputError

_QUOTE_THE_DSN = 'Give the whole string to {}, in quotes: --dsn "host=HOST dbname=DATABASE"'


def refuse_split_dsn(dsn: str, paths: list[str], option: str = "--dsn") -> None:
    """The shell splits an unquoted connection string, and its other words arrive as paths. None may be repeated."""
    advice = _QUOTE_THE_DSN.format(option)
    missing = [path for path in paths if path != "-" and not os.path.exists(path)]
    if any(re.match(r"\w*\s*=|postgres(?:ql)?://", path) for path in missing):
        raise InputError(f"a path looks like part of a connection string. {advice}")
    # A password with a space in it ends up in two words.
    if missing and re.search(r"password\s*=\S*$|://[^@]*:[^@/]*$", dsn):
        raise InputError(f"a path does not exist, and is not shown because it may be part of the password. {advice}")
