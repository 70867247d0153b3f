"""Reads a PL/pgSQL body's block structure.

libpg_query's own PL/pgSQL parser has no catalog, so it rejects valid bodies (a field of a row variable, an array of
a user's type), and it gives no columns.
"""

from __future__ import annotations

import functools
import itertools

from pgmulti.source.bodies import body_text, sql_part
from pgmulti.source.lexer import Token, tokens
from pgmulti.source.statement import Edit, Statement
from pgmulti.syntax.plpgsql.nodes import COMPUTED, Assign, Block, Command, EndTransaction, If, Jump, Loop, Raise, Run
from pgmulti.syntax.statements import Body

_QUERIES = ("select", "with", "values", "table", "(", "insert", "update", "delete")
_DEPTHS = {"(": 1, "[": 1, ")": -1, "]": -1}


class PlpgsqlError(Exception):
    pass


@functools.lru_cache(maxsize=512)
def parse_block(body: Body, outer: Statement) -> Block | None:
    """The body's outermost block. None for another language, and for a body that does not parse."""
    try:
        return _Parser(body_text(outer, body.at, body.text)).routine() if body.language == "plpgsql" else None
    except PlpgsqlError:
        return None


class _Parser:
    def __init__(self, body: Statement) -> None:
        self._body = body
        self._tokens = list(tokens(body.sql))
        self._words = [token.name if token.kind in ("word", "symbol") else "" for token in self._tokens] + [";"] * 3
        self._position = 0
        self._other_expressions: list[Statement] = []

    def routine(self) -> Block:
        while self._next == "#":
            self._position += 3
        prefers_columns = "use_column" in self._words[: self._position]
        block = self._block(self._label())
        if self._position < len(self._tokens):
            raise PlpgsqlError("there is text after the last END")
        return block._replace(prefers_columns=prefers_columns, other_expressions=tuple(self._other_expressions))

    @property
    def _next(self) -> str:
        return self._words[self._position]

    def _take(self, *words: str) -> bool:
        ahead = self._words[self._position : self._position + len(words)]
        found = self._position < len(self._tokens) and tuple(ahead) == words
        self._position += len(words) * found
        return found

    def _expect(self, *words: str) -> None:
        if not self._take(*words):
            raise PlpgsqlError(f"expected {' '.join(words).upper()}")

    def _until(self, *stops: str) -> list[Token]:
        """The tokens before the next of `stops` outside brackets."""
        start, depth, words = self._position, 0, self._words
        for position in range(start, max(start, len(self._tokens)) + 1):
            if (word := words[position]) in stops and not depth:
                self._position = position
                return self._tokens[start:position]
            if word in _DEPTHS:
                depth += _DEPTHS[word]
        raise PlpgsqlError(f"expected {stops[0].upper()}")

    def _through(self, stop: str) -> list[Token]:
        found = self._until(stop)
        self._expect(stop)
        return found

    def _text(self, words: list[Token]) -> Statement:
        if not words:
            raise PlpgsqlError("expected an expression")
        return sql_part(self._body, words[0].start, words[-1].end)

    def _select(self, words: list[Token], prefix: str = "") -> Statement:
        return self._text(words).edited([Edit(0, 0, f"SELECT {prefix}")])

    def _keep_expressions(self, words: list[Token]) -> None:
        """Keep each expression of a list divided by commas, USING and INTO, if it has a call or a subquery."""
        cuts = [i for i in _outside_brackets(words) if words[i].text.lower() in (",", "using", "into")]
        for start, stop in itertools.pairwise([-1, *cuts, len(words)]):
            part = words[start + 1 : stop]
            while part[1:] and (part[0].text == "=" or part[1].text in ("=", ":")):
                part = part[1:]
            if any(word.text == "(" for word in part):
                self._other_expressions.append(self._select(part))

    def _label(self) -> str:
        if not self._take("<", "<"):
            return ""
        name = self._through(">")
        self._expect(">")
        return name[0].name if name else ""

    def _block(self, label: str) -> Block:
        at = self._text(self._tokens[self._position : self._position + 1])
        declarations: list[Assign] = []
        while not self._take("begin"):
            if not self._take("declare"):
                declarations.append(self._declaration())
        body = self._commands("exception", "end")
        handlers = []
        if self._take("exception"):
            while self._take("when"):
                conditions = frozenset(token.name.strip("'") for token in self._through("then")) - {"or", "sqlstate"}
                handlers.append((conditions, self._commands("when", "end")))
        self._expect("end")
        self._until(";")
        self._take(";")
        return Block(label, tuple(declarations), body, tuple(handlers), at)

    def _declaration(self) -> Assign:
        start = self._position
        words = self._until(";", "=", "default")
        names = [word.name for word in words]
        value = None if self._next == ";" else self._until(";")[1:]
        whole = self._tokens[start : self._position]
        self._expect(";")
        if len(names) < 2 or "cursor" in names[1:4]:
            query = list(itertools.dropwhile(lambda word: word.name not in ("for", "is"), whole))[1:]
            return Assign(tuple(names[:1]), self._text(query) if query else None, "cursor")
        if names[1] == "alias":
            return Assign((names[0],), self._select(words[3:]), "alias")
        kept = (name for name in names[1:] if name not in ("constant", "not", "null", ":"))
        declared = "".join(itertools.takewhile(lambda name: name != "collate", kept))
        null = Statement(self._body.path, self._body.line, "", "SELECT NULL")
        return Assign((names[0],), self._select(value) if value else null, declared)

    def _commands(self, *stops: str) -> tuple[Command, ...]:
        commands = []
        while self._next not in stops:
            if self._position >= len(self._tokens):
                raise PlpgsqlError("expected END")
            commands.append(self._command())
        return tuple(command for command in commands if command is not None)

    def _command(self) -> Command | None:
        label = self._label()
        if self._is_assignment():
            target, value = [word for word in self._through("=") if word.text != ":"], self._through(";")
            whole = [*itertools.takewhile(lambda word: word.text != "[", target)]
            self._keep_expressions(target)
            name = "".join(word.name for word in whole) + ".[]" * (whole != target)
            return Assign((name,), self._select(value))
        if self._next in ("declare", "begin"):
            return self._block(label)
        if self._next in ("if", "case"):
            return self._if()
        if self._next in ("loop", "while", "for", "foreach"):
            return self._loop(label)
        words = self._routine_definition() if self._defines_a_routine() else self._until(";")
        self._expect(";")
        return self._simple(words) if words else None

    def _defines_a_routine(self) -> bool:
        head = [word for word in self._words[self._position : self._position + 4] if word not in ("or", "replace")]
        return head[:2] in (["create", "function"], ["create", "procedure"])

    def _routine_definition(self) -> list[Token]:
        """The tokens of a nested CREATE FUNCTION. As in pl_gram.y, a semicolon inside BEGIN or CASE does not end it."""
        start, depth = self._position, 0
        while True:
            self._until(";", "begin", "case", "end")
            if self._position >= len(self._tokens) or (self._next == ";" and not depth):
                return self._tokens[start : self._position]
            depth = max(depth + {"begin": 1, "case": 1, "end": -1}.get(self._next, 0), 0)
            self._position += 1

    def _is_assignment(self) -> bool:
        following = self._words[self._position + 1]
        return following in ("=", ":", "[", ".") and self._next not in ("select", "perform", "return", "if")

    def _if(self) -> If:
        keyword = self._next
        self._position += 1
        tested = self._until("when") if keyword == "case" else []
        branches: list[tuple[Statement | None, tuple[Command, ...]]] = []
        while (keyword == "if" and not branches) or self._take("elsif") or self._take("elseif") or self._take("when"):
            words = self._through("then")
            condition = self._select(words, f"({self._text(tested).sql}) IN (" if tested else "")
            if tested:
                condition = condition.edited([Edit(len(condition.text), len(condition.text), ")")])
            branches.append((condition, self._commands("elsif", "elseif", "when", "else", "end")))
        if self._take("else"):
            branches.append((None, self._commands("end")))
        elif keyword == "case":
            branches.append((None, (Raise("case_not_found"),)))
        self._expect("end", keyword, ";")
        return If(tuple(branches))

    def _loop(self, label: str) -> Loop:
        at = self._text(self._tokens[self._position : self._position + 1])
        keyword = self._next
        self._position += keyword != "loop"
        names = self._through("in") if keyword in ("for", "foreach") else []
        source = self._through("loop")
        body = self._commands("end")
        self._expect("end", "loop")
        self._through(";")
        targets = _targets(list(itertools.takewhile(lambda word: word.name != "slice", names)))
        if keyword in ("loop", "while"):
            return Loop("while", label, (), self._select(source) if source else None, body, at)
        if keyword == "foreach":
            is_sliced = any(word.name == "slice" for word in names)
            return Loop("opaque" if is_sliced else "array", label, targets, self._select(source[1:]), body, at)
        if source and source[0].name in _QUERIES and not _dots(source):
            return Loop("query", label, targets, self._text(source), body, at)
        if dots := _dots(source):
            reverse = source[0].name == "reverse"
            step = [Edit(*self._span(word.start, word.end), ",") for word in source if word.name == "by"]
            listed = self._body.edited([Edit(*self._span(dots, dots + 2), ","), *step])
            bounds = listed.part(*self._span(source[reverse].start, source[-1].end)).edited([Edit(0, 0, "SELECT ")])
            return Loop("reverse" if reverse else "range", label, targets, bounds, body, at)
        first = (self._dynamic(source),) if source and source[0].name == "execute" else ()
        self._keep_expressions([] if first else _arguments(source))
        return Loop("opaque", label, targets, None, (*first, *body), at)

    def _span(self, start: int, end: int) -> tuple[int, int]:
        return self._body.text_index(start), self._body.text_index(end)

    def _simple(self, words: list[Token]) -> Command | None:
        verb, rest = words[0].name, words[1:]
        names = [word.name for word in rest]
        match verb:
            case "open" if "for" in names:
                opened = self._simple(rest[names.index("for") + 1 :] or words[:1])
                return opened._replace(sets_found=False) if isinstance(opened, Run) else opened
            case "assert":
                end = next((i for i in _outside_brackets(rest) if rest[i].text == ","), len(rest))
                self._keep_expressions(rest[end:])
                return If(((self._select(rest[:end]), ()), (None, (Raise("assert_failure"),))))
            case "null" | "open" | "close":
                self._keep_expressions(_arguments(rest))
                return None
            case "move":
                return Assign(("found",), None)
            case "perform":
                return Run(self._select(rest), sets_found=True)
            case "execute":
                return self._dynamic(words)
            case "return" if names[:1] == ["query"]:
                query = self._dynamic(rest[1:]) if names[1:2] == ["execute"] else Run(self._text(rest[1:]))
                return query._replace(sets_found=True)
            case "return" if names[:1] == ["next"]:
                return Run(self._select(rest[1:])) if rest[1:] else None
            case "return":
                return Jump("return", value=self._select(rest) if rest else None)
            case "exit" | "continue":
                label = names[0] if names and names[0] != "when" else ""
                jump, condition = Jump("exit" if verb == "exit" else "continue", label), rest[bool(label) + 1 :]
                return If(((self._select(condition), (jump,)),)) if condition else jump
            case "raise":
                self._keep_expressions(rest)
                return _raise(rest)
            case "get":
                return Assign(tuple(name for name, after in itertools.pairwise(names) if after in ("=", ":")), None)
            case "fetch":
                return Assign(("found", *_targets(rest[names.index("into") + 1 :] if "into" in names else [])), None)
            case "commit" | "rollback":
                return EndTransaction(verb == "commit")
        return self._static(words)

    def _dynamic(self, words: list[Token]) -> Run:
        top = _outside_brackets(words)
        end = next((i for i in top if words[i].kind == "word" and words[i].name in ("into", "using")), len(words))
        start, stop = _into_clause(words)
        into = words[start + 1 : stop]
        self._keep_expressions(words[end:])
        return Run(self._select(words[1:end]), _targets(into), self._text(words), _is_strict(into))

    def _static(self, words: list[Token]) -> Run:
        start, stop = _into_clause(words)
        closing = self._tokens[self._position - 1]
        whole = self._span(words[0].start, closing.end)
        sets_found = words[0].name in (*_QUERIES, "merge")
        if start == stop or words[0].name in ("create", "import"):
            return Run(self._body.part(*whole), sets_found=sets_found)
        without = self._body.edited([Edit(*self._span(words[start].start, words[stop - 1].end), " ")])
        into = words[start + 1 : stop]
        return Run(without.part(*whole), _targets(into), None, _is_strict(into), sets_found)


def _arguments(cursor: list[Token]) -> list[Token]:
    return cursor[2:-1]


def _is_strict(into: list[Token]) -> bool:
    return len(into) > 1 and into[0].name == "strict"


def _outside_brackets(words: list[Token]) -> list[int]:
    depths = itertools.accumulate(_DEPTHS.get(word.text, 0) for word in words)
    return [position for position, depth in enumerate(depths) if depth == 0]


def _into_clause(words: list[Token]) -> tuple[int, int]:
    """Where `INTO [STRICT] a, b.c` starts and stops; an empty stretch if there is none."""
    for start in _outside_brackets(words):
        is_into = words[start].kind == "word" and words[start].name == "into"
        if is_into and words[start - 1].name not in ("insert", "merge"):
            stop = start + 2 + (start + 2 < len(words) and words[start + 1].name == "strict")
            while stop + 1 < len(words) and words[stop].text in (",", "."):
                stop += 2
            return start, min(stop, len(words))
    return 0, 0


def _targets(words: list[Token]) -> tuple[str, ...]:
    """The variables of an INTO or a FOR. A field of a record keeps its dot."""
    return tuple(filter(None, "".join(word.name for word in words if word.name != "strict").split(",")))


def _dots(words: list[Token]) -> int | None:
    """The offset of the `..` of a range."""
    for position in _outside_brackets(words):
        word = words[position]
        if word.kind == "number" and ".." in word.text:
            return word.start + word.text.index("..")
        if word.text.endswith(".") and any(
            w.start == word.end and w.text.startswith(".") for w in words[position + 1 :][:1]
        ):
            return word.end - 1
    return None


def _raise(words: list[Token]) -> Raise | None:
    names = [word.name for word in words]
    if not names:
        return Raise("")
    if names[0] in ("debug", "log", "info", "notice", "warning"):
        return None
    for position, word in enumerate(words[:-1]):
        is_option = word.name == "errcode" and names[position + 1] in ("=", ":")
        if word.kind == "word" and (is_option or (word.name == "sqlstate" and position == (names[0] == "exception"))):
            given = [each for each in words[position + 1 :] if each.name not in ("=", ":")] or [word]
            is_literal = given[0].kind == "string" and all(each.name in (",", "using") for each in given[1:2])
            return Raise(given[0].name.strip("'") if is_literal else COMPUTED)
    named = [word.name for word in words[names[0] == "exception" :][:1] if word.kind == "word" and word.name != "using"]
    return Raise(named[0] if named else "raise_exception")
