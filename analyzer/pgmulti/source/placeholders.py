"""Fills placeholders and psql variables. One without a value becomes a quoted name, so that the rest still parses."""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pgmulti.source.lexer import ESCAPE_STRING, LETTER, WORD_CHARACTER, Token, fold_case, tokens
from pgmulti.source.reading.limits import DEEPEST_VARIABLE, MOST_NESTED_VARIABLES, LimitExceeded, check_variable_length
from pgmulti.source.statement import Edit, Statement

# `${name}` or `{{ name }}`; then a word that contains one, as `${prefix}_users` does.
_TEMPLATE = r"\$\{(?P<dollar>[\w.:-]+)\}|\{\{-?\s*+(?P<braces>[^{}\n]+?)\s*-?\}\}"
_TEMPLATED_WORD = rf"(?:(?:(?!\$\{{){WORD_CHARACTER}|(?!))*+(?:{_TEMPLATE})|(?!))++{WORD_CHARACTER}*+"
# A quoted identifier, in which a template may have quotes of its own.
_TEMPLATED_NAME = rf'"(?:{_TEMPLATE}|[^"]|""|(?!))*+"'
_NAME = rf"{LETTER}(?:{LETTER}|\d|(?!))*+"
# A psql variable: `:name`, `:'name'`, `:"name"` or `:{?name}`.
_VARIABLE = rf""":(?:(?P<bare>{_NAME})|'(?P<literal>{_NAME})'|"(?P<identifier>{_NAME})"|\{{\?(?P<test>{_NAME})\}})"""
# A driver's parameter: `%(name)s`, `%s` or `?`, but not the operators `@?`, `?|`, `?&`, `?-` and `?#`.
_BIND = r"%\((?P<name>\w+)\)s|%s\b|(?<![@?#~^!&])\?\d*(?![&#]|-\||\|(?!\|\s*')|-\s*[A-Za-z(])"
# SQL in which each `:`, `?` and `%` is inside a string, a quoted name, a comment or a `::` cast.
_NO_PARAMETERS = (
    rf"""(?:[^'"$:?%/-]++|::|--.*+|-|/(?!\*)|(?<=[\s(,][eE]){ESCAPE_STRING}|'[^'\\]*+'|"[^"]*+"|"""
    r"(?<=[\s(])(\$[A-Za-z_]*\$)(?:[^$]++|(?!\1)\$|(?!))*+\1|(?!))*+"
)
_BEFORE_A_VALUE = (
    "select values where and or not when then else case in is like ilike between limit offset default from into "
    "to by on having returning using set interval table copy zone exists only join update distinct escape first next"
)
_PLACEHOLDER = r"\$\{([^{}]*)\}"
# The prefix of a placeholder that stands for a value that a routine computes at run time.
DYNAMIC = "dynamic."


class _Expansion(NamedTuple):
    """The variables that are being expanded, outermost first, and a count of the variables found in their values."""

    names: tuple[str, ...]
    counter: Iterator[int]

    def check_limits(self) -> None:
        if self.names and (next(self.counter) > MOST_NESTED_VARIABLES or len(self.names) > DEEPEST_VARIABLE):
            limit = f"{MOST_NESTED_VARIABLES:,} times or {DEEPEST_VARIABLE} deep"
            message = f"the variable {self.names[0]} expands other variables more than the limit of {limit}"
            raise LimitExceeded(message, "give the variables values that do not refer to each other")


def placeholders_in(name: str) -> list[str]:
    """The placeholders without a value that are part of an identifier."""
    return re.findall(_PLACEHOLDER, name) if "${" in name else []


def as_shown(name: str) -> str:
    """The name for a message: without the numbers of run-time placeholders, which change from run to run."""
    return re.sub(r"\$\{dynamic\.\d+\}", "${dynamic}", name) if "${" in name else name


@functools.lru_cache(maxsize=1024)
def name_pattern(name: str) -> re.Pattern[str]:
    """Matches every name that filling the placeholders in `name` could give."""
    return re.compile(".*".join(map(re.escape, re.split(_PLACEHOLDER, name)[::2])), re.DOTALL)


def may_be_same(one: str, other: str) -> bool:
    """Whether two names are equal, or filling the placeholders in one of them could make them so."""
    return one == other or _may_become(one, other) or _may_become(other, one)


def _may_become(name: str, filled: str) -> bool:
    return "${" in name and name_pattern(name).fullmatch(filled) is not None


def quote_literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def quote_name(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def fill(text: str, variables: Mapping[str, str], *, templates_only: bool = False) -> Iterator[Edit]:
    """The edits that turn `text` into SQL. Use `templates_only` in a routine's body, where psql fills in nothing."""
    return _fill(text, variables, templates_only, _Expansion((), itertools.count(1)))


def _fill(text: str, variables: Mapping[str, str], templates_only: bool, expansion: _Expansion) -> Iterator[Edit]:
    has_templates = "${" in text or "{{" in text
    if not has_templates and (templates_only or not _may_have_parameters(text)):
        return
    previous: Token | None = None
    done = brackets = growth = 0
    defines_operator = re.match(r"(?i)(create|alter|drop|comment\s+on)\s+operator\b", text)
    for token in tokens(text):
        if token.start < done:
            continue
        has_quoted_template = token.kind == "quoted" and "{{" in token.text
        if has_quoted_template and (whole := re.compile(_TEMPLATED_NAME).match(text, token.start)):
            token, done = token._replace(text=whole[0]), whole.end()
        brackets += (token.text == "[") - (token.text == "]")
        edits: list[Edit] = []
        if token.kind in ("string", "quoted"):
            edits = list(_filled_templates(token, variables)) if has_templates else []
        elif has_templates and (found := re.compile(_TEMPLATED_WORD).match(text, token.start)):
            edits = [_templated_word(found, variables)]
        elif templates_only or token.text not in (":", "%", "?"):
            pass
        elif found := re.compile(_VARIABLE).match(text, token.start):
            follows_string = previous is not None and previous.kind == "string"
            could_be_sql = brackets > 0 or follows_string or "json_object" in text.lower()
            edits = list(_variable(found, variables, could_be_sql and not _expects_value(previous), expansion))
        elif (
            not defines_operator and _expects_value(previous) and (found := re.compile(_BIND).match(text, token.start))
        ):
            name = found["name"] or found[0]
            value = variables.get(name)
            edits = [_value_placeholder(found, name) if value is None else Edit(*found.span(), _as_value(value))]
        for edit in edits:
            check_variable_length(growth := growth + len(edit.replacement) - (edit.end - edit.start))
            yield edit
        if edits and token.kind not in ("string", "quoted"):
            done, token = edits[-1].end, Token("quoted", "", token.start)
        previous = token


def expand_variable(text: str, variables: Mapping[str, str]) -> str | None:
    """Interpolate a part of a meta-command's argument. None if it is a psql variable without a value."""
    found = re.fullmatch(_VARIABLE, text)
    if found is None:
        return text
    return variables.get(found["bare"]) if found["bare"] else _quoted_value(found, variables)


def _may_have_parameters(text: str) -> bool:
    """A quick test that spares the lexer most statements, and the rows of a dump."""
    has_signs = "?" in text or "%" in text or ":" in text.replace("::", "")
    return has_signs and not re.fullmatch(_NO_PARAMETERS, text)


def _expects_value(previous: Token | None) -> bool:
    if previous is None:
        return False
    if previous.kind == "word":
        return previous.name in _BEFORE_A_VALUE.split()
    return previous.kind == "symbol" and previous.text not in ")]."


def _template_name(found: re.Match[str], variables: Mapping[str, str]) -> str:
    """`{{ index .Options "Namespace" }}` goes by its whole text or by its last word, `{{ x | filter }}` by `x`."""
    whole = found["dollar"] or found["braces"]
    words = re.findall(r"\w+", whole.partition("|")[0])
    return whole if found["dollar"] or whole in variables or not words else words[-1]


def _filled_templates(token: Token, variables: Mapping[str, str]) -> Iterator[Edit]:
    for found in re.finditer(_TEMPLATE, token.text):
        name = _template_name(found, variables)
        if name in variables:
            yield Edit(token.start + found.start(), token.start + found.end(), variables[name])
        # In a string, `{{a}}` is more likely an array.
        elif token.kind == "quoted" or (token.text[0] == "'" and found[0].startswith(("{{ ", "{{- ", "{{."))):
            yield Edit(token.start + found.start(), token.start + found.end(), f"${{{name}}}", name)


def _templated_word(word: re.Match[str], variables: Mapping[str, str]) -> Edit:
    def value(found: re.Match[str]) -> str:
        name = _template_name(found, variables)
        return variables.get(name, f"${{{name}}}")

    filled = re.sub(_TEMPLATE, value, word[0])
    if missing := placeholders_in(filled):
        folded = re.sub(r"(\$\{[^{}]*\})|[^$]+", lambda part: part[1] or fold_case(part[0]), filled)
        return Edit(*word.span(), quote_name(folded), missing[0])
    return Edit(*word.span(), filled)


def _variable(
    found: re.Match[str], variables: Mapping[str, str], could_be_sql: bool, expansion: _Expansion
) -> Iterator[Edit]:
    name = found[str(found.lastgroup)]
    expansion.check_limits()
    if found["bare"] in expansion.names:
        # psql leaves a variable that refers to itself as it is.
        yield Edit(*found.span(), f'"${{{name}}}"', name)
    elif found["bare"] and name in variables:
        # psql reads the value as more input.
        edits = _fill(variables[name], variables, False, expansion._replace(names=(*expansion.names, name)))
        inner = Statement("", 1, "", variables[name], tuple(edits))
        yield Edit(*found.span(), inner.sql, "".join(inner.placeholders[:1]))
    elif (value := _quoted_value(found, variables)) is not None:
        yield Edit(*found.span(), value)
    elif not could_be_sql:
        yield _value_placeholder(found, name) if found["literal"] else Edit(*found.span(), f'"${{{name}}}"', name)


def _quoted_value(found: re.Match[str], variables: Mapping[str, str]) -> str | None:
    value = variables.get(found[str(found.lastgroup)])
    if found["test"]:
        return "FALSE" if value is None else "TRUE"
    return None if value is None else quote_literal(value) if found["literal"] else quote_name(value)


def _value_placeholder(found: re.Match[str], name: str) -> Edit:
    return Edit(*found.span(), f"'${{{name}}}'", name)


def _as_value(value: str) -> str:
    return value if re.fullmatch(r"\d+(\.\d+)?", value) else quote_literal(value)
