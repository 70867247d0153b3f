"""Digests of all that a script's results depend on. None stands for something that cannot be told again."""

import functools
import hashlib
import importlib.util
import os
import stat
import sys
from pathlib import Path

from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Options
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import UNSAVED, Piped
from pgmulti.source.reading.kept_files import kept_content

# A larger file is a dump with data, which is quicker to read once than twice.
_LARGEST_FILE = 64 << 20
_CODE_SUFFIXES = (".py", ".json", ".toml", ".sql")
# No checkpoint depends on the layers that only use the engine's results.
_WITHOUT_EFFECT = {"__pycache__", "report", "server", "lsp"}


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def of_file(path: str) -> str | None:
    """A file's content, a folder's names, or the fact that there is neither."""
    unsaved = UNSAVED.get()
    if unsaved and (text := unsaved(path)) is not None:
        # An open file counts until it is edited. Beyond ASCII, its text may not be what a script makes of its bytes.
        saved = _on_disk(path)
        return saved if text.isascii() and saved == hashlib.sha256(text.encode()).hexdigest() else None
    return _on_disk(path)


def _on_disk(path: str) -> str | None:
    if (content := kept_content(path)) is not None:
        return hashlib.sha256(content).hexdigest()
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return digest(sorted(os.listdir(path)))
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_FILE:
            return None
        with open(path, "rb", buffering=0) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    except (OSError, ValueError):
        return None


def of_script(script: Script) -> str | None:
    """Its content, and how it is run. The files that it includes are known only once it has run."""
    source = script.source
    is_file = isinstance(source, Unread) or (source.text is None and not isinstance(source, Piped))
    # Those sets hold real paths, so a changed link could change their meaning.
    if not is_file or script.reported_includes or script.harmless_files or not (content := of_file(source.path)):
        return None
    role = f"{script.tool.name} {script.is_reported} {script.is_schema} {script.is_transaction}"
    return f"{content} {type(source).__name__} {role} {source.path}"


def of_options(options: Options) -> str:
    """With the code that applies them, and the folder from which paths are followed."""
    profile = options.profile
    gates = [
        (operation, [(gate.rule.id, *gate[1:]) for gate in listed])
        for by_operation in (profile.gates, profile.cautions)
        for operation, listed in by_operation.items()
    ]
    return digest(_of_code(), os.path.abspath(os.curdir), profile[:4], gates, options[1:])


@functools.cache
def _of_code() -> str:
    """By content, since each CI job installs the same code with new times. pglast's parser goes by its size."""
    code = hashlib.sha256(sys.version.encode())
    for package in ("pgmulti", "pgmulti_rules", "pglast"):
        spec = importlib.util.find_spec(package)
        assert spec and spec.origin
        for folder, subfolders, names in os.walk(os.path.dirname(spec.origin)):
            subfolders[:] = sorted(set(subfolders) - _WITHOUT_EFFECT)
            for name in sorted(names):
                code.update(os.fsencode(name))
                if name.endswith(_CODE_SUFFIXES):
                    with open(os.path.join(folder, name), "rb", buffering=0) as file:
                        code.update(file.read())
                else:
                    code.update(b"%d" % Path(folder, name).stat().st_size)
    return code.hexdigest()
