"""On valid SQL, our splitter finds the statements that libpg_query does. On anything else, it loses nothing."""

import io

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pglast import parser

from pgmulti.source.psql.splitter import Splitter
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement
from support.scripts import check
from support.seeded import seeded

pytestmark = pytest.mark.slow

TRAPS = [*";'\"$\\()\né ", "--", "/*", "*/", "$$", "$a$", "end", "\\.", ":a"]

text = st.lists(st.sampled_from(TRAPS), max_size=5).map("".join)
names = st.sampled_from(["a", "e", "a$b$", "é$$", "rule", "atomic", "begin", "x1e", "€", "_$"]) | text.map(
    lambda inside: '"x' + inside.replace('"', '""') + '"'
)
line_comments = text.map(lambda inside: "--" + inside.replace("\n", " ") + "\n")
block_comments = st.recursive(
    text.map(lambda inside: inside.replace("*", " ")),
    lambda inner: st.tuples(inner, inner).map(lambda two: "{} /* {} */".format(*two)),
    max_leaves=3,
).map(lambda inside: f"/* {inside} */")
gaps = st.sampled_from([" ", " ", "\n", "\t\f"]) | line_comments | block_comments
plain_strings = text.map(lambda inside: "'" + inside.replace("'", "''") + "'")
escaped = text.map(lambda inside: "'" + inside.replace("\\", "\\\\").replace("'", "\\'") + "'")
continuations = st.sampled_from(["\n", " \n\t", " -- ';\n"])
values = st.one_of(
    names,
    plain_strings,
    st.tuples(st.sampled_from("eE"), escaped).map("".join),
    st.tuples(st.just("E"), escaped, continuations, escaped).map("".join),
    st.tuples(st.sampled_from(["N", "date", "€e", "text "]), plain_strings).map("".join),
    st.tuples(st.sampled_from(["$$", "$a$", "$é1$", "$€$"]), text).map(lambda parts: parts[0] + parts[1] + parts[0]),
    st.sampled_from(["1", "$1", "1-1", "2/1", "1 - -1", "x'1f'", "U&'\\0041'", "a::int", "a[1:2]", "1 @-@/* */1"]),
    st.sampled_from(["CASE WHEN a THEN 1 END", "1 AS end", "begin atomic", "1 end", "a.end", "(SELECT 1)"]),
)


@st.composite
def statements(draw, depth: int = 0) -> str:
    def inner() -> str:
        return draw(statements(depth=1))

    def body() -> list[str]:
        return [word for _ in range(draw(st.integers(0, 2))) for word in (inner(), ";")]

    replace = draw(st.sampled_from([[], ["OR", "REPLACE"]]))
    match 0 if depth else draw(st.integers(0, 5)):
        case 3:
            words = ["CREATE", *replace, "RULE", draw(names), "AS ON INSERT TO t DO", "(", *body(), inner(), ")"]
        case 4:
            kind = draw(st.sampled_from(["FUNCTION", "procedure"]))
            words = ["create", *replace, kind, draw(names), "()", "BEGIN", "ATOMIC", *body(), "END"]
        case 5:
            words = ["CREATE", *draw(st.sampled_from([["VIEW v AS", inner()], ["FUNCTION f(begin atomic) RETURN 1"]]))]
        case _:
            words = ["SELECT", draw(values), ",", draw(values)]
    return "".join(word + draw(gaps) for word in words)


def tokens_of(sql: str) -> list[str]:
    found = [sql[each.start : each.end + 1] for each in parser.scan(sql) if not each.name.endswith("COMMENT")]
    return found[:-1] if found[-1:] == [";"] else found


@seeded(200)
@given(st.lists(st.tuples(gaps, statements(), st.sampled_from([";", ";;", ";\n"])).map("".join), max_size=3))
def test_valid_sql_is_split_as_libpg_query_splits_it(parts: list[str]) -> None:
    script = "".join(parts)
    try:
        theirs = parser.split(script)
    except parser.ParseError:
        assume(False)
    ours = [event.sql for event in read_script(Source("a.sql", script), {}) if isinstance(event, Statement)]
    assert list(map(tokens_of, ours)) == list(map(tokens_of, theirs))


noise = st.lists(st.sampled_from([*TRAPS, "E'", "\\g", "create rule ", "begin atomic "]) | st.characters(), max_size=40)


@seeded(200)
@given(noise.map("".join))
def test_any_text_is_split_without_losing_or_moving_a_character(script: str) -> None:
    def visible(text: str) -> str:
        return text.translate(dict.fromkeys(map(ord, " \t\n\r\f\v\ufeff;")))

    pieces, lines = list(Splitter(io.StringIO(script))), script.split("\n")
    assert visible("".join(piece.text for piece in pieces)) == visible(script)
    for piece in pieces:
        assert lines[piece.line - 1].startswith(piece.before + piece.text.partition("\n")[0])
    check(f";{script}")  # Text that starts like JSON would be taken for a snapshot.


@pytest.mark.parametrize(
    "first",
    [
        "SELECT E'a'\n'\\';';",
        "SELECT €e'\\';",
        "SELECT €$$;",
        "CREATE FUNCTION f(begin atomic) RETURN 1;",
        "CREATE FUNCTION f() BEGIN ATOMIC SELECT begin atomic; END;",
    ],
)
def test_what_only_looks_like_a_quote_or_a_body(first: str) -> None:
    second = "SELECT '$$';"
    assert [piece.text for piece in Splitter(io.StringIO(f"{first} {second}"))] == [first, second]
    assert len(parser.split(f"{first} {second}")) == 2
