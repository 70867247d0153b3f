"""Keeps passwords, tokens and the values of variables out of messages."""

import re

from pgmulti.source.statement import Statement

# How the name of a secret ends. Snapshots use it too, so it must suit PostgreSQL's regular expressions as well.
SECRET_NAMES = ("password", "passwd", "pwd", "secret", "api_key", "apikey", "access_token", "auth_token", "api_token")
_NAME = f"(?:{'|'.join(SECRET_NAMES)})"
# A value in single, double or dollar quotes, without its closing quote.
_QUOTED = r"""(?:(?:\\?'|(?!))++(?![\s,;)|])(?:\\.|[^']|'+(?=\w)|(?!))*+|"[^"]*+|(?P<tag>\$\w*\$).*?(?=(?P=tag)|$))"""
# An assignment or a comparison in SQL, whose right side is a column, a call or a variable.
_SQL = rf"""(?:\b(?:set|where|and|or|if|when|select)\s+|,\s+|\(\s*|\b\w+\.)\w*{_NAME}\s*=\s*+(?!E?['"]|\$\w*\$)"""
# A URI's credentials, `password = value`, `\set password value` or a bearer token. The group `sql` is no secret.
_SECRET = rf"""(?ix)
    (?P<sql>{_SQL})
  | \w:/+ (?P<credentials> [^\s/:]*+:(?!\d+(?:[/?,'"\s]|$))(?:[^\s]*(?=@)|[^\s/'"]+) | (?<=//)[^\s/]+(?=@) )
  | {_NAME} (?: "?\s*(?::?=>?|(?<="):)\s*+ | \s+(?=E?'|\$\w*\$) ) (?:E(?=')|(?!))?+
    (?P<value> {_QUOTED} | (?!:['"]?\w|\$\{{)(?:\\.|[^\s'"]|['"]+(?=\w)|(?!))++ )
  | \\set\s+\w*{_NAME}\s+ (?P<variable>.+)
  | \bbearer\s+ (?P<token>[\w.~+/=-]+)
"""
_CONNECTION_KEYS = "host|hostaddr|port|dbname|user|password|passfile|service|sslmode|sslpassword"
# A URI or a `host=...` string. As a path, a URI may have lost one of its two slashes and gained a folder.
_CONNECTION_STRING = (
    rf"(?i)\b(?:postgres(?:ql)?|pgsql|pg)(?:\+\w+)?:/|\w://|(?:^|[\s/;])(?:pg)?(?:{_CONNECTION_KEYS})\s*="
    r"|(?:^|/)[\w.-]+:[^\s\\/]+@"
)
_PLACEHOLDER = r"^(?::|%|\?)|\$\{|\{\{"
SNAPSHOT_ADVICE = "run `pgmulti snapshot DSN -o catalog.json`, and give that file"


def is_connection_string(text: str) -> bool:
    """True for a URI, a keyword string, or one word of a keyword string."""
    return re.search(_CONNECTION_STRING, text) is not None


def masked(text: str, keep_length: bool = False) -> str:
    """The text with asterisks for its passwords, URI credentials and bearer tokens."""

    def mask(found: re.Match[str]) -> str:
        group = found.lastgroup
        if group is None or group == "sql":
            return found[0]
        secret = found[group].lstrip("\\'\"") if group == "value" else found[group]
        return found[0].removesuffix(secret) + "*" * (len(secret) if keep_length or not secret else 3)

    lowered = text.lower()
    may_have_one = any(sign in lowered for sign in (*SECRET_NAMES, ":/", "bearer"))
    return re.sub(_SECRET, mask, text) if may_have_one else text


def with_placeholders(message: str, statement: Statement) -> str:
    """A message about the statement, in which each quoted value of a variable is replaced by its placeholder.

    The server may quote one word of a value, fold its case, or cut it to the length of a name.
    """
    placeholders: dict[str, str] = {}
    for edit in statement.edits:
        written = statement.text[edit.start : edit.end]
        if not edit.placeholder and re.search(_PLACEHOLDER, written):
            value = edit.replacement.strip("'\"").replace("''", "'").lower()
            parts = (edit.replacement.lower(), value, *value.split(), *re.findall(r"\w+", value))
            placeholders |= {form: written for part in parts for form in (part, part[:63]) if form}
    if not placeholders:
        return masked(message)
    values = "|".join(map(re.escape, sorted(placeholders, key=len, reverse=True)))

    def restore(quoted: re.Match[str]) -> str:
        return re.sub(rf"(?i){values}", lambda found: _placeholder(found, placeholders), quoted[0])

    return masked(re.sub(r'(?s)".*"|(?<=: ).*|(?<==)\(.*\)', restore, message))


def _placeholder(found: re.Match[str], placeholders: dict[str, str]) -> str:
    """A short value is only replaced where it is a whole word."""
    around = found.string[found.start() - 1 : found.start()] + found.string[found.end() : found.end() + 1]
    is_part_of_word = len(found[0]) < 4 and re.search(r"\w", around)
    return found[0] if is_part_of_word else placeholders.get(found[0].lower(), "***")
