"""Ways in which the input can show less of a history than the server ran.

Each takes a script and one of its statements, and gives every script that hides a part of that statement in this way.
The history stays the same: for some value of what is now not known, the server does just what it did before.
"""

import itertools
import re
from collections.abc import Callable, Iterator

from pgmulti.catalog.builtins import builtins_of
from support.rewriting import Span, Token, statements, tokens

Hiding = Callable[[str, Span], Iterator[str]]
_NOT_IN_A_BLOCK = r"(?is)(begin|start|commit|end|rollback|abort|savepoint|release|select|with|execute)\b|.*\bstdin\b"
# Each place where a name gets a meaning.
_NAMING = (
    r"(?i)(?:\bcreate\s+(?:or\s+replace\s+)?(?:(?:unlogged|foreign|temp|temporary|materialized)\s+)?"
    r"(?P<kind>table|view|sequence|function|procedure|domain|type|extension|server|schema|operator)\s+"
    r"(?:if\s+not\s+exists\s+)?|\brename\s+to\s+)"
    r'(?P<identity>(?:(?:"[^"]+"|\w+)\.)?(?P<last>"[^"]+"|\w+|[^\w\s(]+)(?:\([^)]*\))?)'
)
_ASKS_WHAT_EXISTS = r"(?i)\bif\s+(not\s+)?exists\b|\bto_reg|\bduplicate_|\bfrom\s+(pg_|information_schema)"


def _put(script: str, span: Span, text: str) -> str:
    return script[: span.start] + text + script[span.end :]


def _fresh(script: str, stem: str) -> str:
    """A name that no earlier hiding has used."""
    return f"{stem}{script.count(stem)}"


def _block(script: str, span: Span, body: str) -> Iterator[str]:
    tag, sql = _fresh(script, "block"), script[span.start : span.end]
    if not re.match(_NOT_IN_A_BLOCK, sql) and not re.search(r"""(?<!:):['"a-z]""", sql):
        yield _put(script, span, f"DO ${tag}$ BEGIN {body} END ${tag}$;")


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _is_missed(script: str, span: Span, naming: re.Match[str]) -> bool:
    """Whether the rest of the input shows that this definition is missing, by using a name that has no meaning.

    Not if the name has another one (an overload, a built-in, one in another schema), or if the script asks
    what exists. docs/internals/model.md states both assumptions.
    """
    name, builtins = naming["last"].strip('"').lower(), builtins_of(18)
    meanings = [each for each in re.finditer(_NAMING, script) if each["last"].strip('"').lower() == name]
    is_built_in = builtins.functions(name) or builtins.type(name) or builtins.operators(name)
    return len(meanings) == 1 and not is_built_in and not re.search(_ASKS_WHAT_EXISTS, _put(script, span, ""))


def _can_hide_whole(script: str, span: Span) -> bool:
    """SQL that is not shown at all is taken to leave the settings alone, like the meaning of later names."""
    sql = script[span.start : span.end]
    return not re.search(r"(?i)\bstdin\b|set_config|^(re)?set\b", sql) and all(
        _is_missed(script, span, naming) for naming in re.finditer(_NAMING, sql)
    )


def _names_and_values(script: str, span: Span) -> list[Token]:
    sql = script[span.start : span.end]
    kept = [each.span("identity") for each in re.finditer(_NAMING, sql) if not _is_missed(script, span, each)]
    return [
        word
        for before, word in itertools.pairwise(tokens(sql))
        if word.kind in ("name", "quoted", "number")
        or (word.text[0] == "'" and before.text.lower() not in ("as", "do"))
        if not any(start <= word.start < end for start, end in kept)
    ]


def definition_left_out(script: str, span: Span) -> Iterator[str]:
    """Not that of a partition, a child or a table with a foreign key, which changes another table unseen."""
    sql = script[span.start : span.end]
    is_listed = re.match(r"(?i)create (or replace |foreign )?(table|function|domain|type|extension|server) ", sql)
    naming = is_listed and re.match(_NAMING, sql)
    if (
        naming
        and _is_missed(script, span, naming)
        and not re.search(r"(?i)\b(partition of|inherits|references)\b", sql)
    ):
        yield _put(script, span, "")


def placeholder(script: str, span: Span) -> Iterator[str]:
    """A name or a value, in this one place."""
    sql, name = script[span.start : span.end], _fresh(script, "hidden")
    for word in _names_and_values(script, span):
        if word.kind == "string":
            forms = [f"'${{{name}}}'", f":'{name}'"]
        else:
            forms = [f"${{{name}}}", f":{name}" if sql[word.start - 1] != ":" else f" :{name}"]
        for form in forms:
            yield _put(script, span, sql[: word.start] + form + sql[word.end :])


def placeholder_throughout(script: str, span: Span) -> Iterator[str]:
    """A name, wherever the script has it, in bodies and strings too, as a template engine sees it."""
    for word in _names_and_values(script, span):
        namings = [each for each in re.finditer(_NAMING, script) if each["last"].lower() == word.text.lower()]
        if word.kind == "name" and all(_is_missed(script, Span(*each.span()), each) for each in namings):
            hidden, variable = script, f"${{{_fresh(script, 'hidden')}}}"
            for each in reversed(statements(script)):
                pattern = rf"(?i)(?<![\w$]){re.escape(word.text)}(?!\w|\$[\w{{])"
                hidden = _put(hidden, each, re.sub(pattern, variable, script[each.start : each.end]))
            yield hidden


def under_psql_condition(script: str, span: Span) -> Iterator[str]:
    sql = script[span.start : span.end]
    if not re.search(r"(?i)\bstdin\b", sql):
        yield _put(script, span, f"\n\\if :unset\n{sql}\n\\endif\n")
        yield _put(script, span, f"\n\\if :unset\n\\else\n{sql}\n\\endif\n")


def under_block_condition(script: str, span: Span) -> Iterator[str]:
    sql = script[span.start : span.end]
    yield from _block(script, span, f"IF random() < 2 THEN {sql} END IF;")
    yield from _block(script, span, f"IF random() > 2 THEN RETURN; END IF; {sql}")
    yield from _block(script, span, f"FOR pass IN 1..ceil(random()) LOOP {sql} END LOOP;")


def in_dynamic_sql(script: str, span: Span) -> Iterator[str]:
    """As constant text, or with a name or a value that is computed."""
    sql, computed = script[span.start : span.end], "current_setting('app.part')"
    yield from _block(script, span, f"EXECUTE {_literal(sql)};")
    for word in _names_and_values(script, span):
        parts = _literal(sql[: word.start]), computed, _literal(sql[word.end :])
        pattern = "%s%L%s" if word.kind == "string" else "%s%s%s"
        yield from _block(script, span, f"EXECUTE format('{pattern}', {', '.join(parts)});")


def in_computed_sql(script: str, span: Span) -> Iterator[str]:
    if _can_hide_whole(script, span):
        yield from _block(script, span, "EXECUTE current_setting('app.part');")


def in_missing_include(script: str, span: Span) -> Iterator[str]:
    if _can_hide_whole(script, span):
        yield _put(script, span, "\n\\ir no-such-file.sql\n")


def with_syntax_error(script: str, span: Span) -> Iterator[str]:
    """An extra token, anywhere after the words that say what the statement does and to what."""
    sql = script[span.start : span.end]
    naming, words = re.match(_NAMING, sql), tokens(sql)
    if not re.search(r"(?i)\bstdin\b|\batomic\b", sql):
        for before, word in itertools.pairwise(words[min(2, len(words) - 2) :]):
            if word.start >= (naming.end("last") if naming else 0) and "." not in (before.text, word.text):
                yield _put(script, span, f"{sql[: word.start]} := {sql[word.start :]}")


HIDINGS: tuple[Hiding, ...] = (
    definition_left_out,
    placeholder,
    placeholder_throughout,
    under_psql_condition,
    under_block_condition,
    in_dynamic_sql,
    in_computed_sql,
    in_missing_include,
    with_syntax_error,
)
