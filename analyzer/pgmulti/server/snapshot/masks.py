"""The SQL with which the server masks the secrets in a snapshot, so that they never leave it.

masks.sql cuts each text into code, strings and comments, and searches only the last two. It lays the strings
end to end, with a mark between each two, so that a secret is found even where it is put together from several.
Quotes and format() specifiers inside a secret stay, so the SQL still parses. The patterns are PostgreSQL's, which
take the longest match. None looks behind, since the server would rescan the text from its start for each match.
"""

import os
import re

from pgmulti.source.secrets import SECRET_NAMES

# Written as a placeholder, so that the analysis takes it for a value that it does not know.
MASK = "${masked}"
# How a piece follows the one before: 'a' || 'b', then 'a', 'b', then 'a' || x || 'b', any other string, a comment.
_MARKS = {"joined": 1, "argument": 2, "interrupted": 3, "apart": 4, "comment": 5}
_JOINED, _ARGUMENT, _INTERRUPTED, _APART, _COMMENT = (rf"\u{number:04}" for number in _MARKS.values())
_ANY_MARK = f"{_JOINED}-{_COMMENT}"


def _nested(opening: str, inside: str, closing: str) -> str:
    pattern = f"{opening}(?:{inside})*{closing}"
    for _ in range(3):
        pattern = f"{opening}(?:{inside}|{pattern})*{closing}"
    return pattern


def _in_pieces(word: str) -> str:
    return f"{_JOINED}?".join(word)


_NAME = f"(?:{'|'.join(SECRET_NAMES)})"
_NAME_IN_PIECES = f"(?:{'|'.join(map(_in_pieces, SECRET_NAMES))})"
TAG = r"(?:[^\s!-@\[-^`{-~][^\s!-/:-@\[-^`{-~]*)?"
BLOCK_COMMENT = _nested(r"/\*", r"[^*/]|\*(?!/)|/(?!\*)", r"\*/")
_ESCAPED = r"'(?:[^'\\]|''|\\.)*'"
_LINE_BREAK = r"[ \t\r]*(?:--[^\n]*)?\n(?:\s|--[^\n]*\n)*"
ESCAPE_STRING = rf"\m[eE]{_ESCAPED}(?:{_LINE_BREAK}{_ESCAPED})*"
DOLLAR_TAG = rf"\$({TAG})(?=\$)"
DOLLAR_STRING = r"|\Y\$TAG\$(?:[^$]|\$(?!TAG\$))*\$TAG\$"
_CAST = r"(?:::\s*(?:text|varchar|character varying|name))"
_QUOTING_CALL = r"(?:(?:pg_catalog\.)?quote_(?:literal|nullable|ident)\s*\()"
_SPACE = rf"[\s{_JOINED}]"

# Inside a string, quotes are doubled or escaped once for each level of dynamic SQL.
_QUOTES = r"(?:\\*')+"
_DOUBLE_QUOTE = r'\\*"'
_NESTED_CONCATENATION = rf"(?:{_QUOTES}(?:\s*\|\|\s*|\s*\n\s*)E?(?=\\*'))"
# What may end the comment or the dollar quote that a secret stands in is no part of it.
_SIGN = rf"\*(?!/)|/(?!\*)|\$(?!{TAG}\$(?!\w))|{_JOINED}"
_BARE = rf"""(?:[^\s'"\\*/${_ANY_MARK}]|{_SIGN}|\\+[^'"\\{_ANY_MARK}])"""
_IN_QUOTES = rf"(?:[^'\\*/${_ANY_MARK}]|{_SIGN})"
_VALUE = "|".join(
    (
        rf"{_BARE}(?:{_BARE}|(?:{_QUOTES}|{_DOUBLE_QUOTE})(?=\w))*",
        rf"'+(?!['\s]*(?:\|\||[,);]\s))(?:\\'+|'+(?=\w)|\\|{_IN_QUOTES})*{_IN_QUOTES}",
        rf"(?:\\+')+(?!\s*\|\|)(?:{_IN_QUOTES}|\\+[^'\\{_ANY_MARK}]|{_QUOTES}(?=\w))+",
        rf"""{_DOUBLE_QUOTE}(?!\s*[+,)])(?:[^"\\*/$\n{_ANY_MARK}]|{_SIGN}|\\+[^"\\{_ANY_MARK}])+""",
        rf"\{{[^}}*'\\\n{_ANY_MARK}]*\}}",
    )
)
_IN_URI = rf"(?:[^\s/*\\{_ARGUMENT}{_APART}{_COMMENT}]|\*(?!/)|\\+[^\s\\{_ANY_MARK}])"
_IN_USER = rf"""[^\s/:'"*\\{_ARGUMENT}{_APART}{_COMMENT}]"""
_IN_FORMAT = rf"[^%(){_ANY_MARK}]*"
# A format() inside dynamic SQL, up to the argument for a secret: one of the first five.
_NESTED_FORMAT = "|".join(
    rf"(?:{_IN_FORMAT}%[sLI]){{{skipped}}}{_IN_FORMAT}{_NAME}='*%[sL][^,(){_ANY_MARK}]*'"
    rf"(?:\s*,[^,(){_ANY_MARK}]+){{{skipped}}}"
    for skipped in range(5)
)
# What leads up to a secret, and the secret.
_SECRETS = (
    (rf"format\s*\(\s*'(?:{_NESTED_FORMAT})\s*,\s*(?=')", rf"'+{_IN_QUOTES}+"),
    (
        rf"{_NAME_IN_PIECES}(?:{_SPACE}*(?::?=>?){_SPACE}*|{_DOUBLE_QUOTE}\s*:\s*(?=\\*\")|'+\s*:\s*(?=')"
        rf"|\s+(?=E?\\*'|%L|%\d+\$L)){_ARGUMENT}?{_NESTED_CONCATENATION}?(?:E(?=\\*'))?",
        _VALUE,
    ),
    (
        rf":{_JOINED}?/{_JOINED}?/",
        rf"(?:{_IN_USER}+|{_IN_USER}*:(?!\d+/){_ARGUMENT}?(?:{_IN_URI}|/(?!\*))*)(?={_ARGUMENT}?@)",
    ),
    (
        rf"(?:(?:\m|\\[nrt]){_in_pieces('bearer')}|authorization\W+basic){_JOINED}?\s{_SPACE}*"
        rf"{_ARGUMENT}?(?:{_NESTED_CONCATENATION}{_QUOTES})?",
        rf"(?:[\w.~+=%:|-]|{_SIGN})+",
    ),
)
_SQL_FIELDS = "definition|default|query|arguments|using|check|where|partition_bound|partition_key"
_SQL_WORD = "select|update|where|create|alter|insert|begin"
_PATTERNS = {
    "may_hold_secret": rf"{_NAME}|pass|word|bearer|authorization|://",
    "holds_sql": f"^({_SQL_FIELDS})$",
    "holds_text": f"^({_SQL_FIELDS}|options|labels)$",
    "body_tag": r"^CREATE [^\n]*\n(?: RETURNS [^\n]*\n)? LANGUAGE (?:sql|plpgsql)\n.*(\$(?:function|procedure)x*\$)\n$",
    "dollar_tag": DOLLAR_TAG,
    "dollar_string": DOLLAR_STRING,
    # An E before a string holds for the lines that continue it, so those are one token, and are then made one line.
    "token": rf"""--[^\n]*|{BLOCK_COMMENT}|"[^"]*"|{ESCAPE_STRING}|'(?:[^']|'')*'""",
    "continuation": rf"(''|\\.)|'{_LINE_BREAK}'",
    "opening": r"""^(?:--|/\*|"|[eE]?'|\$[^$]*\$)""",
    "concatenation": rf"^\s*$|^(?:{_CAST}\)*)*\s*\|\|(?:[\s(]|{_QUOTING_CALL})*$",
    "next_argument": rf"^{_CAST}?\s*,\s*{_QUOTING_CALL}?\s*$",
    "perhaps_appended": r"^[\s)]+\|\|\s*$|^\s*;\s*\w+\s*:?=\s*\w+\s*\|\|\s*$",
    "through_a_value": r"^[^;,|]*\|\|[^;]*\|\|[\s(]*$",
    "names_a_secret": rf"{_NAME}\)?(?:{_CAST}|\s+(?:constant\s+)?(?:text|varchar|character varying)(?:\(\d+\))?)?"
    r"\s*(?::?=>?|\mto|\mdefault)[\s(]*$|\mpassword\s*$",
    "sets_a_secret": rf"set_config\s*\(\s*[\w.]*{_NAME}$",
    "is_secrets_key": rf"^\w*{_NAME}$",
    "secret": "|".join(f"({lead})({secret})" for lead, secret in _SECRETS),
    "up_to_a_break": rf"^[^{_ARGUMENT}{_APART}{_COMMENT}]*.?",
    "is_dynamic_sql": rf"^[^{_COMMENT}](?:\s*(?:and|or|set|,)\s|.*\m(?:{_SQL_WORD})\M)",
    "is_column": r"(?:\m(?:set|where|and|or|not|on|if|elsif|when|then|else|begin|select|having|by|column|add|table|from"
    rf"|into|update|as|join)\s|[,(]|;\s)\s*(?:[\w%{_INTERRUPTED}]+\.)?\w*(?:{_NAME}\s*:?=>?|bearer)\s*$",
    "is_quoted": rf"^(?:\\*'|%(?:\d+\$)?L|{_JOINED})",
    "specifier": r"%(?:(\d+)\$)?[sLI]",
    "brackets": _nested(r"\(", "[^()]", r"\)"),
    "structure": rf"""\\*['"]|[{_ANY_MARK}]|%(?:\d+\$)?[sLI]|^%$|%$|^\{{|\}}$""",
    "mask": MASK,
}
_FRAGMENTS = {
    **{name: f"$pattern${pattern}$pattern$" for name, pattern in _PATTERNS.items()},
    **{name: f"chr({number})" for name, number in _MARKS.items()},
    "marks": r"E'\x01\x02\x03\x04\x05'",
    "leads": ", ".join(f"found[{2 * number + 1}]" for number in range(len(_SECRETS))),
    "secrets": ", ".join(f"found[{2 * number + 2}]" for number in range(len(_SECRETS))),
}


def masked_line() -> str:
    """An expression that gives the column `line` without its secrets."""
    with open(os.path.join(os.path.dirname(__file__), "masks.sql"), encoding="utf-8") as file:
        template = f"CASE WHEN line ~* @may_hold_secret@ THEN (\n{file.read()}) ELSE line END"
    return re.sub(r"@(\w+)@", lambda name: _FRAGMENTS[name[1]], template)
