"""The scripts that a path stands for, in the order in which they run."""

import os
import re
from typing import NamedTuple

from pgmulti.source.errors import InputError
from pgmulti.source.files import STDIN

_SUFFIXES = (".sql", ".sql.gz", ".psql", ".pgsql")


class Listing(NamedTuple):
    """`others` are migrations in another language, which cannot be read."""

    scripts: list[str]
    others: tuple[str, ...] = ()


def natural_key(path: str) -> list[list[tuple[str, int]]]:
    """Orders `2_b` before `10_a`."""
    return [
        [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d{0,99})", part)]
        for part in path.split(os.sep)
    ]


def list_scripts(path: str) -> Listing:
    if path != STDIN and not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder")
    if not os.path.isdir(path):
        return Listing([path])
    found = []
    for folder, subfolders, files in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        found += [
            os.path.join(folder, name)
            for name in files
            if name.lower().endswith(_SUFFIXES) and not name.startswith(".")
        ]
    if not found:
        raise InputError(f"{path}: the folder holds no .sql file")
    return Listing(sorted(found, key=natural_key))
