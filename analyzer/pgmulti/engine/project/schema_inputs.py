"""Lists the scripts of the starting state, and refuses an input that holds no SQL."""

import re

from pgmulti.engine.inputs import Inputs, each_input, is_snapshot, list_files, read_where_named
from pgmulti.engine.listing import Lister
from pgmulti.source.errors import InputError
from pgmulti.source.events import Generated, Unfollowable, Unreadable
from pgmulti.source.layouts.frameworks import why_not_sql
from pgmulti.source.layouts.liquibase import is_changelog
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import HEAD_LENGTH, Source, head
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement
from pgmulti.syntax.parser import Unparsed, parse
from pgmulti.syntax.stack import with_deep_stack
from pgmulti_rules.profile import SERVER_VERSIONS

_NOT_SQL = (
    (r"version https://git-lfs\.github\.com/", "it is a Git LFS pointer; fetch the file with `git lfs pull`"),
    (r"(?i)\s*<(?:!doctype|html|head|body|\?xml)\b", "it is HTML or XML, not SQL"),
    (r"(?s)[^\n]{0,200}\0", "it is binary data, not SQL"),
)
_SIGNATURE_LENGTH = 512


def list_schema(inputs: Inputs, lister: Lister) -> list[Source]:
    """As `list_files`. Raises InputError for an input in which nothing can be read, since all would be unknown."""
    schema: list[Source] = []
    for given in each_input(inputs):
        scripts = list_files(given, lister)
        for source in scripts:
            refuse_other_content(source)
        # An empty migration is harmless in a folder that has others.
        if scripts and all(map(_why_nothing_is_read, scripts)):
            raise _refusal(scripts[0], _why_nothing_is_read(scripts[0]))
        schema += scripts
    return read_where_named(schema)


def refuse_other_content(source: Source) -> None:
    """Raises InputError if the file is plainly not SQL."""
    start = head(source, _SIGNATURE_LENGTH)
    for signature, cause in _NOT_SQL:
        if re.match(signature, start) and not is_changelog(source):
            raise _refusal(source, cause)


def _refusal(source: Source, cause: str) -> InputError:
    return InputError(f"{source.path}: nothing in this file can be read for the starting state: {cause}")


@with_deep_stack
def _why_nothing_is_read(source: Source) -> str:
    """Empty if one statement near the file's start is SQL. The snapshot's reader has its own errors."""
    if isinstance(source, Unread):
        return why_not_sql([source.path]) or "it is not SQL; pass a snapshot, or the SQL that its tool prints"
    if is_snapshot(source) or is_changelog(source):
        return ""
    text, cause = head(source), ""
    is_whole = len(text) < HEAD_LENGTH
    for event in read_script(Source(source.path, text), {}):
        if isinstance(event, Unreadable):
            cause = cause or event.message
        elif isinstance(event, Generated) or (isinstance(event, Unfollowable) and not cause):
            return ""
        elif isinstance(event, Statement):
            failures = [each for each in parse(event, SERVER_VERSIONS[-1]) if isinstance(each, Unparsed)]
            # It may parse once it is whole, or once its placeholders are filled.
            is_incomplete = (event.placeholders or not is_whole) and re.match(
                r"(?i)(?:create|alter|insert)\s", event.text
            )
            if not failures or failures[0].is_over_limit or failures[0].is_newer or is_incomplete:
                return ""
            cause = cause or f"line {failures[0].at.line}: {failures[0].message}"
    if cause or not is_whole:
        return cause
    return "it holds no SQL statement" if text.strip() else "it is empty or damaged"
