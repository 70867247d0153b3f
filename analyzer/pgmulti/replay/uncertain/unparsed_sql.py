"""SQL that does not parse. Its first words tell whether it can matter, and its names tell which objects to taint."""

import itertools
from collections.abc import Iterable, Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import MayNotExist, UnparsedFunction
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import Draft
from pgmulti.replay.uncertain.taint import Named, may_change_schema, named_objects, taint, taint_everything
from pgmulti.semantics.names import creation_schema, note_ambiguous_name
from pgmulti.semantics.settings import SESSION_SETTINGS, current_database, put_setting
from pgmulti.source.lexer import Token, tokens
from pgmulti.source.placeholders import fill, may_be_same, placeholders_in
from pgmulti.source.spelling import nearest
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Unknown

_VERBS = ("create", "alter", "drop", "do", "call", "execute")
_UNDOES = ("rollback", "abort")
_CONTROLS_TRANSACTION = ("begin", "start", "savepoint", "release", "commit", "end", *_UNDOES)
_TEMPORARY = ("temp", "temporary")
_QUALIFIERS = ("or", "replace", "constraint", "global", "local", "unlogged", *_TEMPORARY)
# CREATE, ALTER or DROP of these changes nothing that a rule reads.
_HARMLESS_KINDS = (
    "index unique statistics role user group default publication subscription tablespace system policy property"
)
# In SPLIT PARTITION and MERGE PARTITIONS.
_BEFORE_NEW_PARTITION = (("(", "partition"), (",", "partition"), (")", "into"))
_BEFORE_NEW_RELATION = (("create", "table"), ("unlogged", "table"), ("create", "view"), ("replace", "view"))
_ONLY_ADDS = "table foreign materialized sequence schema extension type domain server"


class _Words:
    """The words of one statement. A placeholder is one word, and `rest` follows the verb and the object kind."""

    def __init__(self, words: list[Token]) -> None:
        self.names = [word.name for word in words]
        head = [name for name in self.names[:4] if name not in _QUALIFIERS]
        self.verb, self.kind, *self.rest = (*head, *self.names[4:], "", "")
        strings = (word.text.replace("'", " ").replace("$", " $ ") for word in words if word.kind == "string")
        self.in_strings = [token.name for text in strings for token in tokens(text)]

    def after(self, *words: str) -> list[str]:
        """The name that follows each occurrence of the words."""
        ends = (i + len(words) for i in range(len(self.names)) if tuple(self.names[i : i + len(words)]) == words)
        return [_first_name(self.names[end : end + 12])[-1] for end in ends]


def _statements(text: str) -> list[_Words]:
    words = tokens(Statement("", 1, "", text).edited(fill(text, {}, templates_only=True)).sql)
    return [_Words(list(run)) for is_end, run in itertools.groupby(words, lambda word: word.text == ";") if not is_end]


def _first_name(names: list[str]) -> tuple[str, ...]:
    """The parts of the first dotted name."""
    names = [name for name in names if name not in ("if", "not", "exists", "only", "on", "table")]
    names = [*itertools.dropwhile(lambda name: not _is_name(name), names), "", ""]
    end = 1
    while names[end : end + 1] == ["."]:
        end += 2
    return tuple(names[:end:2])


def is_harmless(text: str) -> bool:
    """Whether the text is statements that change nothing that a rule reads, whatever its placeholders stand for."""
    found = _statements(text)
    return bool(found) and all(
        each.verb in ("grant", "revoke", "comment") or (each.verb in _VERBS and each.kind in _HARMLESS_KINDS.split())
        for each in found
    )


def controls_transaction(text: str) -> bool:
    return any(each.verb in _CONTROLS_TRANSACTION for each in _statements(text)[:1])


def assume_created(draft: Draft, doubt: Unknown) -> None:
    """Add the table or schema that the statement seems to create, so that later statements find it.

    A write to it is then explained by this statement, instead of asking for DDL that the user has given.
    """
    catalog = draft.catalog
    for words in _statements(draft.statement.sql)[:1]:
        name = _first_name(words.rest)
        if words.rest[:2] == ["data", "wrapper"]:
            return
        if words.verb != "create" or not _is_name(name[-1]):
            return
        if words.kind == "schema":
            draft.schema(name[-1])
        if words.kind not in ("table", "foreign") or not (name[1:] or creation_schema(catalog)):
            return
        schema_id = draft.schema_for(name, temporary=not set(_TEMPORARY).isdisjoint(words.names[:3]))
        if catalog.named(o.Relation, schema_id, name[-1]):
            return
        table = o.Relation(catalog.new_id(), schema_id, name[-1], "unseen", draft.at(), doubt=doubt)
        parents = _parents(catalog, words)
        if words.kind == "table" and len(parents) == 1:
            # What is not known of a partition does not bear on a write to its parent.
            kind: o.RelationKind = "partitioned" if words.after("partition", "by") else "table"
            table = table._replace(kind=kind, parents=(parents[0].id,), is_partition=True, doubt=None)
            table = table._replace(access_method=parents[0].access_method)
            table = table.with_gap("columns", doubt).with_gap("constraints", doubt)
            if words.after("using") or len(words.after("with")) > len(words.after("values", "with")):
                table = table.with_gap("storage", doubt)
        elif len(parents) == 1:
            server = catalog.put(o.Server(catalog.new_id(), current_database(catalog), "", "", (), None, doubt))
            table = table._replace(kind="foreign", parents=(parents[0].id,), is_partition=True, server=server.id)
        elif draft.statement.built_at:
            return
        catalog.put(table)
        catalog.put_note(MayNotExist(table.id, doubt))
        note_ambiguous_name(catalog)


def assume_newer_objects(draft: Draft, doubt: Unknown) -> None:
    """Add the relations and the publication that a statement in a newer grammar than the parser's makes."""
    catalog = draft.catalog
    for words in _statements(draft.statement.sql)[:1]:
        if words.kind == "publication" and words.verb in ("create", "alter"):
            database, name = current_database(catalog), words.rest[0]
            old = catalog.named(o.Publication, database, name)
            has_tables = bool(words.after("all", "tables"))
            new = o.Publication(old.id if old else catalog.new_id(), database, name, draft.at(), has_tables)
            catalog.put(new._replace(unread=doubt))
        elif (words.verb, words.kind) == ("alter", "table"):
            for partition in _names_after(words, _BEFORE_NEW_PARTITION):
                _assume_relation(draft, partition, doubt)
        elif (words.verb, words.kind) == ("create", "schema"):
            schema = words.rest[words.rest[0] == "authorization"]
            for element in _names_after(words, _BEFORE_NEW_RELATION):
                _assume_relation(draft, (schema, element[-1]), doubt)


def _names_after(words: _Words, pairs: tuple[tuple[str, str], ...]) -> Iterator[tuple[str, ...]]:
    starts = (i + 2 for i, pair in enumerate(itertools.pairwise(words.names)) if pair in pairs)
    return (_first_name(words.names[start : start + 9]) for start in starts)


def _assume_relation(draft: Draft, name: tuple[str, ...], doubt: Unknown) -> None:
    catalog = draft.catalog
    if name[1:] or creation_schema(catalog):
        schema_id = draft.schema_for(name, temporary=False)
        if not catalog.named(o.Relation, schema_id, name[-1]):
            table = catalog.put(o.Relation(catalog.new_id(), schema_id, name[-1], "unseen", draft.at(), doubt=doubt))
            catalog.put_note(MayNotExist(table.id, doubt))
            note_ambiguous_name(catalog)


def _is_name(word: str) -> bool:
    return any(character.isalnum() or character == "_" for character in word)


def _parents(catalog: Catalog, words: _Words) -> list[o.Relation]:
    named = named_objects(catalog, words.rest[1:]) if "partition" in words.names and "of" in words.names else []
    return [each for each in named if isinstance(each, o.Relation) and each.kind == "partitioned"]


def taint_by_words(catalog: Catalog, text: str, doubt: Unknown) -> bool:
    """True if the text could have changed a verdict."""
    tainted = [_taint_statement(catalog, words, doubt) for words in _statements(text)]
    note_ambiguous_name(catalog)
    return any(tainted)


def _taint_statement(catalog: Catalog, words: _Words, doubt: Unknown) -> bool:
    verb, kind, names = words.verb, words.kind, words.names
    changes_session = _doubt_settings(catalog, words, doubt)
    if _may_change_anything(catalog, words):
        return taint_everything(catalog, doubt)
    if not _resembles_ddl(verb) or kind in _HARMLESS_KINDS.split():
        return changes_session
    name = _first_name(words.rest)[-1]
    _doubt_constraints(catalog, words.after("references"), doubt)
    if verb == "create" and kind in _ONLY_ADDS.split():
        return kind == "foreign" and taint(catalog, _parents(catalog, words), doubt)
    if kind in ("function", "routine", "aggregate") and (
        verb == "create" or "rename" in names or catalog.builtins.functions(name)
    ):
        for each in (name, *words.after("rename", "to")):
            catalog.put_note(UnparsedFunction(each, doubt))
    if (verb, kind) == ("alter", "table") and words.after("add", "constraint") and "," not in names:
        _doubt_constraints(catalog, [name], doubt)
        return False
    tables = words.after("to" if (verb, kind) == ("create", "rule") else "on") if kind in ("trigger", "rule") else []
    if tables and _is_name(tables[0]):
        subjects = named_objects(catalog, tables[:1])
    elif verb in ("create", "alter") and kind in ("table", "function", "procedure", "view", "domain"):
        subjects = named_objects(catalog, words.rest if {"attach", "detach"} & set(names) else [name])
    else:
        subjects = named_objects(catalog, [*names, *words.in_strings])
    # A later DROP goes by the new name or owner, and so misses the object.
    moves = {"schema"} if kind == "table" else {"rename", "schema", "owned"}
    if "cascade" in names or (verb == "alter" and moves & set(names)):
        subjects += list(dependants(catalog, subjects))
    return taint(catalog, subjects, doubt) or changes_session


def _may_change_anything(catalog: Catalog, words: _Words) -> bool:
    verb, kind = words.verb, words.kind
    if placeholders_in(verb) or (verb in _VERBS and placeholders_in(kind)) or verb in (*_UNDOES, "discard"):
        return True
    if verb == "drop" or (verb == "alter" and "rename" in words.names):
        return kind in ("schema", "owned", "extension", "cast", "operator", "access")
    executed = {following for word, following in itertools.pairwise(words.in_strings) if word == "execute"}
    if verb == "do" and executed - {"function", "procedure"}:
        return True
    return verb in ("select", "call", "do") and _runs_ddl(catalog, {*words.names, *words.in_strings}, set())


def _runs_ddl(catalog: Catalog, names: set[str], seen: set[str]) -> bool:
    """Whether a routine with one of the names does, itself or through another."""
    for function in (function for name in names for function in catalog.anywhere(o.Function, name)):
        if function.id not in seen and function.definition:
            seen.add(function.id)
            body = function.definition.body.text
            if may_change_schema(body) or _runs_ddl(catalog, {token.name for token in tokens(body)}, seen):
                return True
    return False


def _doubt_settings(catalog: Catalog, words: _Words, doubt: Unknown) -> bool:
    if words.verb in ("set", "reset", "discard"):
        name = _first_name(words.names[1 + (words.names[1:2] in (["local"], ["session"])) :])[0]
        written = [{"time": "timezone", "schema": "search_path", "all": "${all}"}.get(name, name)]
    else:
        written = words.in_strings if "set_config" in words.names else []
    changed = [name for name in SESSION_SETTINGS if any(may_be_same(each, name) for each in written)]
    for name in changed:
        put_setting(catalog, "local" if words.names[1:2] == ["local"] else "session", name, doubt)
    return bool(changed)


def _doubt_constraints(catalog: Catalog, names: list[str], doubt: Unknown) -> None:
    for table in named_objects(catalog, names) if names else ():
        if isinstance(table, o.Relation):
            catalog.put(table.with_gap("constraints", doubt))


def dependants(catalog: Catalog, subjects: Iterable[Named]) -> Iterator[Named]:
    """What CASCADE could reach. A trigger or a rule counts as its table."""
    pending: list[o.Object] = list(subjects)
    seen: set[str] = set()
    while pending:
        subject = pending.pop()
        for used in (subject.id, *(column.id for column in getattr(subject, "columns", ()))):
            for user in (user for user in catalog.users(used) if user.id not in seen):
                seen.add(user.id)
                if isinstance(user, Named):
                    yield user
                elif table := catalog.get(o.Relation, user.owner):
                    yield table
                # A table outlives what its columns and constraints use.
                if not (isinstance(user, o.Relation) and user.kind in ("table", "partitioned")):
                    pending.append(user)


def _resembles_ddl(verb: str) -> bool:
    """A misspelt verb counts as the one that it is nearest to."""
    return nearest(verb, _VERBS, 0.75) is not None
