"""For --since: the files that differ from the merge base of a git ref and HEAD."""

import os
import subprocess

from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import ancestors
from pgmulti.source.reading.files import STDIN

_DEEPEN = "this clone is shallow: run `git fetch --unshallow`, or in CI set fetch-depth: 0 or GIT_DEPTH: 0"


class Changes:
    """The changed files. Untracked and ignored files count as changed, as do those outside the repository."""

    def __init__(self, ref: str, folder: str) -> None:
        failure = f"{folder} is not in a git repository that git can read"
        top = os.path.realpath(_output(folder, "rev-parse", "--show-toplevel", failure=failure).removesuffix("\n"))
        base = _merge_base(top, ref)
        # A renamed migration may run at another point of the history, so it counts as new.
        differing = _output(top, "diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", base, "--").split("\0")
        same = set(_output(top, "ls-files", "-z").split("\0")) - {"", *differing}
        self._same = {os.path.normpath(os.path.join(top, name)) for name in same}

    def includes(self, path: str) -> bool:
        folder, name = os.path.split(path)
        link_and_target = (os.path.join(os.path.realpath(folder), name), os.path.realpath(path))
        # To git, a submodule is one file.
        return path == STDIN or any(self._same.isdisjoint((each, *ancestors(each))) for each in link_and_target)


def _merge_base(top: str, ref: str) -> str:
    # No ref starts with either: git would read an option, or a negation.
    if not ref or ref.startswith(("-", "^")):
        raise InputError(f'--since: "{ref}" is not a git ref')
    commit = _git(top, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}").stdout.decode().strip()
    base = commit and _git(top, "merge-base", commit, "HEAD").stdout.decode().strip()
    if base:
        return base
    problem = f'"{ref}" and HEAD have no commit in common' if commit else f'git knows no commit "{ref}"'
    if _output(top, "rev-parse", "--is-shallow-repository").strip() == "true":
        raise InputError(f"--since: {problem}; {_DEEPEN}")
    raise InputError(f"--since: {problem}{'' if commit else '; check the name, or fetch it'}")


def _git(folder: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    environment = os.environ | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
    try:
        return subprocess.run(
            ["git", "-C", folder, *arguments], stdin=subprocess.DEVNULL, capture_output=True, env=environment
        )
    except OSError as error:
        raise InputError(f"--since: cannot run git: {error.strerror}") from None


def _output(folder: str, *arguments: str, failure: str = "") -> str:
    done = _git(folder, *arguments)
    if done.returncode == 0:
        return os.fsdecode(done.stdout)
    cause = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
    raise InputError(f"--since: {failure or f'git {arguments[0]}'}: {cause}")
