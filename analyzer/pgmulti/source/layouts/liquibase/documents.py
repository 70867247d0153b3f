"""Reads a changelog in XML, YAML or JSON into nodes that know their lines."""

import bisect
import itertools
import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from xml.parsers import expat

from pgmulti.source.layouts.liquibase.nodes import Damaged, Node
from pgmulti.source.statement import Statement, start_of

if TYPE_CHECKING:
    import yaml

_DEEPEST = 100
# What XML entities and YAML aliases may add to a file, in characters. A node counts as some, even without text.
_MOST_EXPANSION = 2_000_000
_NODE_SIZE = 20
_LONGEST_SHOWN = 300


def read_document(path: str, text: str) -> Node:
    """The databaseChangeLog node."""
    suffix = path.lower().rpartition(".")[2]
    top = (_Xml if suffix == "xml" else _Json if suffix == "json" else _Yaml)(path, text).read()
    if (root := top.child("databaseChangeLog")) is None:
        raise Damaged("this is not a Liquibase changelog: it has no databaseChangeLog at its top", start_of(path))
    return root


class _Document:
    """What the formats share: places and limits. Lines and columns count from 0."""

    def __init__(self, path: str, text: str) -> None:
        self._path = path
        self._text = text
        self._lines = text.split("\n")
        self._allowance = _MOST_EXPANSION + 4 * len(text)

    def _placed(self, line: int, column: int, text: str | None = None) -> Statement:
        """The text at this place. By default, it is the rest of the line."""
        line = min(line, len(self._lines) - 1)
        whole = self._lines[line]
        text = whole[column : column + _LONGEST_SHOWN].rstrip() if text is None else text
        if column > _LONGEST_SHOWN:
            return Statement(self._path, line + 1, "", text, hidden=column)
        return Statement(self._path, line + 1, whole[:column], text)

    def _count(self, size: int, depth: int, place: Statement) -> None:
        self._allowance -= size
        if depth > _DEEPEST:
            raise Damaged(f"the changelog is nested deeper than the limit of {_DEEPEST}", place.location())
        if self._allowance < 0:
            message = f"entities or aliases add more than the limit of {_MOST_EXPANSION:,} characters to the changelog"
            raise Damaged(message, place.location(), "write the text out, or include a file")

    def _malformed(self, form: str, cause: object, line: int, column: int) -> Damaged:
        return Damaged(f"the changelog is not valid {form}: {cause}", self._placed(line, column).location())

    def _top(self) -> Node:
        return Node("", self._placed(0, 0), self._placed(0, 0, ""), [])


class _Xml(_Document):
    def read(self) -> Node:
        self._open = [self._top()]
        # For each open element, its runs of text with their places.
        self._texts: list[list[tuple[int, int, str]]] = [[]]
        parser = self._parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        parser.EntityDeclHandler = self._entity
        try:
            parser.Parse(self._text, True)
        except expat.ExpatError as error:
            raise self._malformed("XML", expat.ErrorString(error.code), error.lineno - 1, error.offset) from None
        return self._open[0]

    def _position(self) -> tuple[int, int]:
        return self._parser.CurrentLineNumber - 1, self._parser.CurrentColumnNumber

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        place = self._placed(*self._position())
        self._count(_NODE_SIZE + sum(map(len, attributes.values())), len(self._open), place)
        children = [Node(key, place, place._replace(text=value), [], True) for key, value in attributes.items()]
        self._open.append(Node(name.rpartition(":")[2], place, place._replace(text=""), children))
        self._texts.append([])

    def _characters(self, text: str) -> None:
        self._count(len(text), 0, self._open[-1].place)
        if self._texts[-1] or not text.isspace():
            self._texts[-1].append((*self._position(), text))

    def _end(self, name: str) -> None:
        node, runs = self._open.pop(), self._texts.pop()
        if runs:
            parts, reached = [], runs[0][0]
            for line, _, text in runs:
                # Blank lines stand for the comments and elements in between.
                parts += ["\n" * (line - reached), text]
                reached = max(line, reached) + text.count("\n")
            node = node._replace(value=self._placed(*runs[0][:2], "".join(parts)))
        self._open[-1].children.append(node)

    def _entity(self, name: str, is_parameter: bool, value: str | None, *others: str | None) -> None:
        if value is None or is_parameter or re.search(r"&(?!(?:lt|gt|amp|apos|quot);|#)", value):
            message = f"the XML entity {name} refers to a file or to another entity, and is not read"
            raise Damaged(message, self._placed(self._position()[0], 0).location(), "use a property or an include")


class _Json(_Document):
    def read(self) -> Node:
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]
        # The parser gives no places, but its keys and strings come in the order of the file's.
        self._strings = re.finditer(r'"[^"\\]*+(?:\\.[^"\\]*+)*"', self._text)
        top = self._top()
        try:
            parsed = json.loads(self._text, object_pairs_hook=tuple, parse_int=str.encode, strict=False)
        except json.JSONDecodeError as error:
            raise self._malformed("JSON", error.msg, error.lineno - 1, error.colno - 1) from None
        except RecursionError:
            raise Damaged(f"the changelog is nested deeper than the limit of {_DEEPEST}", top.at) from None
        return self._filled(top, parsed, 0)

    def _next_string(self) -> tuple[int, int, str]:
        found = next(self._strings)
        line = bisect.bisect(self._starts, found.start()) - 1
        return line, found.start() - self._starts[line], found[0]

    def _filled(self, node: Node, value: object, depth: int) -> Node:
        self._count(0, depth, node.place)
        if isinstance(value, tuple):
            for key, inner in value:
                place = self._placed(*self._next_string()[:2])
                node.children.append(self._filled(Node(key, place, place._replace(text=""), []), inner, depth + 1))
        elif isinstance(value, list):
            for inner in value:
                node = self._filled(node, inner, depth + 1)
        elif isinstance(value, str):
            line, column, written = self._next_string()
            text = value.replace("\0", " ").encode(errors="replace").decode()
            return node._replace(value=self._placed(line, column + 1, text), is_one_line="\n" not in written)
        elif value is not None:
            text = value.decode() if isinstance(value, bytes) else json.dumps(value)
            return node._replace(value=node.place._replace(text=text))
        return node


class _Yaml(_Document):
    def read(self) -> Node:
        import yaml

        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        try:
            self._check_limits(yaml.parse(self._text, loader))
            document = yaml.compose(self._text, loader)
        except yaml.MarkedYAMLError as error:
            line, column = (error.problem_mark.line, error.problem_mark.column) if error.problem_mark else (0, 0)
            raise self._malformed("YAML", error.problem, line, column) from None
        except yaml.reader.ReaderError as error:
            line = self._text.count("\n", 0, max(self._text.find(chr(error.character)), 0))
            raise self._malformed("YAML", error.reason, line, 0) from None
        return self._filled(self._top(), document, 0) if document else self._top()

    def _check_limits(self, events: Iterator["yaml.Event"]) -> None:
        """Measures the document before it is built: the composer recurses without a limit, and aliases multiply."""
        import yaml

        sizes: dict[str | None, int] = {}
        starts: list[tuple[str | None, int]] = []
        size = 0
        for event in events:
            anchor = getattr(event, "anchor", None)
            if isinstance(event, yaml.CollectionStartEvent):
                starts.append((anchor, size))
                size += _NODE_SIZE
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, start = starts.pop()
                sizes[anchor] = size - start
            elif isinstance(event, yaml.ScalarEvent):
                sizes[anchor] = _NODE_SIZE + len(event.value)
                size += sizes[anchor]
            added = sizes.get(anchor, 0) if isinstance(event, yaml.AliasEvent) else 0
            size += added
            if (added or len(starts) > _DEEPEST) and (mark := event.start_mark):
                self._count(added, len(starts), self._placed(mark.line, mark.column))

    def _filled(self, node: Node, value: "yaml.Node", depth: int) -> Node:
        """As in Liquibase, the keys of a list's items are the children of the list."""
        self._count(_NODE_SIZE, depth, node.place)
        if isinstance(value.value, str):
            return node if value.tag.endswith(":null") else self._with_text(node, value)
        for item in value.value:
            if isinstance(item, tuple):
                continue
            node = self._filled(node, item, depth + 1)
        entries = list(self._entries((item for item in value.value if isinstance(item, tuple)), depth))
        own = [each for each in entries if each.name != "<<"]
        names = {each.name for each in own}
        merged = (inner for each in entries if each.name == "<<" for inner in each.children if inner.name not in names)
        node.children.extend((*own, *merged))
        return node

    def _entries(self, pairs: Iterator[tuple["yaml.Node", "yaml.Node"]], depth: int) -> Iterator[Node]:
        for key, value in pairs:
            place = self._placed(key.start_mark.line, key.start_mark.column)
            name = key.value if isinstance(key.value, str) else ""
            yield self._filled(Node(name, place, place._replace(text=""), []), value, depth + 1)

    def _with_text(self, node: Node, scalar: "yaml.Node") -> Node:
        text, style, start, end = scalar.value, getattr(scalar, "style", ""), scalar.start_mark, scalar.end_mark
        line, column = (start.line + 1, 0) if style in ("|", ">") else (start.line, start.column + bool(style))
        if end.line > start.line and (lines := self._lines[line : end.line + 1]):
            if line + len(lines) > end.line:
                lines[-1] = lines[-1][: end.column - (style in ("'", '"'))]
            written = "\n".join(lines)[column:]
            # The file's own layout gives exact places, and is the same SQL unless folding extends a comment.
            if written.split() == text.split() and (style == "|" or "--" not in text):
                return node._replace(value=self._placed(line, column, written))
        return node._replace(value=self._placed(line, column, text.replace("\0", " ")), is_one_line=True)
