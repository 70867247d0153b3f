"""SQL that cannot be followed puts in doubt what it could have changed, and no more."""

import itertools
import re
from collections.abc import Iterable, Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.replay.columns import either_column
from pgmulti.semantics.settings import current_database
from pgmulti.source.lexer import Token, split_names, tokens
from pgmulti.source.placeholders import fill, holes_in, name_pattern
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Unknown

_CHANGES_SCHEMA = r"(?i)\b(?:create|alter|drop)\s"
_VERBS = ("create", "alter", "drop", "do", "call", "execute")
# CREATE, ALTER or DROP of these changes nothing that a rule reads.
_HARMLESS_KINDS = "index unique statistics role user group default publication subscription tablespace system policy"
_ONLY_ADDS = "table temp temporary unlogged foreign materialized sequence schema extension type domain server"
_Named = o.Relation | o.Function | o.Type | o.Server


def may_change_schema(text: str) -> bool:
    return re.search(_CHANGES_SCHEMA, text) is not None


def user_objects(catalog: Catalog) -> Iterator[_Named]:
    database = current_database(catalog)
    yield from catalog.all(o.Server, database)
    for schema in catalog.all(o.Schema, database):
        owned: list[_Named] = [
            *catalog.all(o.Relation, schema.id),
            *catalog.all(o.Function, schema.id),
            *catalog.all(o.Type, schema.id),
        ]
        yield from (subject for subject in owned if not getattr(subject, "extension", ""))


def taint(catalog: Catalog, subjects: Iterable[_Named], doubt: Unknown) -> bool:
    """Nothing is certain about the subjects any more, not even a blocker. True if there were any."""
    members: dict[str, _Named] = {}
    for subject in subjects:
        members |= {
            member.id: member for member in (catalog.family(subject) if isinstance(subject, o.Relation) else [subject])
        }
    for member in members.values():
        if isinstance(member, o.Relation):
            # Doubting each trigger and default leaves those that are created later certain.
            attached: list[o.Trigger | o.RewriteRule] = [
                *catalog.all(o.Trigger, member.id),
                *catalog.all(o.RewriteRule, member.id),
            ]
            for certain in (each for each in attached if not each.doubt):
                catalog.put(certain._replace(doubt=doubt))
            columns = tuple(either_column(None, column, doubt) for column in member.columns)
            catalog.put(member._replace(columns=columns, doubt=member.doubt or doubt))
        elif not member.doubt and not (isinstance(member, o.Type) and member.kind != "domain"):
            catalog.put(member._replace(doubt=doubt))
    return bool(members)


def taint_everything(catalog: Catalog, doubt: Unknown) -> bool:
    return taint(catalog, list(user_objects(catalog)), doubt)


def named_objects(catalog: Catalog, names: Iterable[str]) -> list[_Named]:
    wanted = set(names)
    patterns = [name_pattern(name) for name in wanted if holes_in(name)]
    return [s for s in user_objects(catalog) if s.name in wanted or any(p.fullmatch(s.name) for p in patterns)]


def taint_by_words(catalog: Catalog, text: str, doubt: Unknown) -> bool:
    """For SQL that does not parse: its first words say whether it can matter, and its names say to what."""
    tainted = [_taint_statement(catalog, words, doubt) for words in _statements(text)]
    return any(tainted)


def is_harmless(text: str) -> bool:
    """Whether the text is statements that change nothing that a rule reads, whatever its holes stand for."""
    heads = [_head(words) for words in _statements(text)]
    return bool(heads) and all(
        verb in ("grant", "revoke", "comment") or (verb in _VERBS and kind in _HARMLESS_KINDS.split())
        for verb, kind, *_ in heads
    )


def created_table(text: str) -> tuple[str, ...]:
    """The name in what looks like a CREATE TABLE."""
    found = re.match(r'(?is)create\s+(?:unlogged\s+)?table\s+(?:if\s+not\s+exists\s+)?((?:"[^"]*"|[\w$.])+)', text)
    return split_names(found[1]) if found else ()


def _statements(text: str) -> list[list[Token]]:
    """Each hole is one word."""
    words = tokens(Statement("", 1, "", text).edited(fill(text, {}, templates_only=True)).sql)
    return [list(run) for is_end, run in itertools.groupby(words, lambda word: word.text == ";") if not is_end]


def _head(words: list[Token]) -> list[str]:
    names = [word.name for word in words]
    return [name for name in names[:4] if name not in ("or", "replace", "constraint")] + names[4:] + ["", ""]


def _taint_statement(catalog: Catalog, words: list[Token], doubt: Unknown) -> bool:
    names = [word.name for word in words]
    verb, kind, *rest = _head(words)
    if (
        holes_in(verb)
        or (verb in _VERBS and holes_in(kind))
        or (verb == "drop" and kind in ("schema", "owned", "extension"))
    ):
        return taint_everything(catalog, doubt)
    if _resembles_query(verb) or kind in _HARMLESS_KINDS.split():
        return False
    if verb == "create" and kind in _ONLY_ADDS.split():
        parents = [names[i + 2] for i in range(len(names) - 2) if names[i : i + 2] == ["partition", "of"]]
        return kind == "foreign" and taint(catalog, named_objects(catalog, parents), doubt)
    if verb in ("create", "alter", "drop") and kind in ("trigger", "rule") and "on" in rest:
        rest = rest[len(rest) - rest[::-1].index("on") :] if kind == "trigger" else rest[rest.index("on") :]
        return taint(
            catalog,
            named_objects(catalog, [_first_name(rest[3:] if kind == "rule" and verb == "create" else rest)]),
            doubt,
        )
    if (verb, kind) == ("alter", "table") and ("add", "constraint") in itertools.pairwise(names) and "," not in names:
        for table in named_objects(catalog, [_first_name(rest)]):
            if isinstance(table, o.Relation):
                catalog.put(table.with_gap("constraints", doubt))
        return False
    if verb in ("create", "alter") and kind in ("table", "function", "procedure", "view", "domain"):
        return taint(catalog, named_objects(catalog, [_first_name(rest)]), doubt)
    inner = (
        token.name
        for word in words
        if word.kind == "string"
        for token in tokens(word.text.replace("'", " ").replace("$", " $ "))
    )
    return taint(catalog, named_objects(catalog, [*names, *inner]), doubt)


def _resembles_query(verb: str) -> bool:
    """A misspelt verb counts as the one that it is nearest to."""
    import difflib

    return not difflib.get_close_matches(verb, _VERBS, 1, 0.75)


def _first_name(names: list[str]) -> str:
    """The last part of the first dotted name."""
    names = [name for name in names if name not in ("if", "not", "exists", "only", "on")] + [""]
    position = 0
    while names[position + 1 : position + 2] == ["."]:
        position += 2
    return names[position]
