"""The steps that a PL/pgSQL trigger function takes for an INSERT."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e
from pgmulti.syntax.parser import Parsed, parse
from pgmulti.syntax.plpgsql import nodes as plpgsql


class Assignment(NamedTuple):
    """A value for a column of NEW, and the conditions that decide whether it is assigned."""

    column: str
    value: e.Expression
    conditions: tuple[e.Expression, ...]


@dataclass
class InsertPath:
    """A body without the branches that TG_OP rules out. Unless `is_plain`, it has steps that are not listed here."""

    server: int
    assignments: list[Assignment] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    expressions: list[e.Expression] = field(default_factory=list)
    # What it may return: "new", "null" or "other".
    results: set[str] = field(default_factory=set)
    raises: bool = False
    tests_operation: bool = False
    is_plain: bool = True

    def follow(self, commands: tuple[plpgsql.Command, ...], conditions: tuple[e.Expression, ...] = ()) -> bool:
        """Record the commands. True if the function never gets past them."""
        for command in commands:
            match command:
                case plpgsql.Block(declarations=declarations, body=body, handlers=handlers):
                    self.variables |= {name for each in declarations for name in each.targets}
                    self.is_plain &= not handlers and not self.variables & {"new", "tg_op"}
                    self.is_plain &= not any(each.declared in ("alias", "cursor") for each in declarations)
                    if self.follow((*declarations, *body), conditions):
                        return True
                case (
                    plpgsql.Assign(targets=(target,), value=Statement() as text)
                    | plpgsql.Run(sql=text, into=(target,), dynamic_at=None)
                ):
                    self._assign(target, self.expression(text), conditions)
                case plpgsql.If(branches):
                    returned = len(self.expressions)
                    if self._branch(branches, conditions):
                        return True
                    # After a RETURN in a branch, the rest depends on that branch's condition.
                    conditions += tuple(self.expressions[returned:]) if self.results else ()
                case plpgsql.Raise():
                    self.raises = True
                    return True
                case plpgsql.Jump(kind="return", value=Statement() as text):
                    self.results.add(self._result(text))
                    return True
                case _:
                    self.is_plain = False
        return False

    def expression(self, text: Statement) -> e.Expression:
        """Record and return the value of a SELECT that has nothing but one output."""
        value = self._parsed(text)
        self.expressions.append(value)
        return value

    def _parsed(self, text: Statement) -> e.Expression:
        match list(parse(text, self.server)):
            case [Parsed(node=e.Query(outputs=(output,)) as query)] if query == e.Query((output,)):
                return output.value
        self.is_plain = False
        return e.Constant("null", "")

    def _result(self, text: Statement) -> str:
        match self._parsed(text):
            case e.ColumnRef(("new",)) | e.Form("coalesce", (e.ColumnRef(("new",)), e.ColumnRef(("old",)))):
                return "new"
            case e.Constant("null"):
                return "null"
        return "other"

    def _assign(self, target: str, value: e.Expression, conditions: tuple[e.Expression, ...]) -> None:
        if target.startswith("new."):
            self.assignments.append(Assignment(target.removeprefix("new."), value, conditions))
        elif target not in self.variables:
            self.is_plain = False

    def _branch(
        self,
        branches: tuple[tuple[Statement | None, tuple[plpgsql.Command, ...]], ...],
        conditions: tuple[e.Expression, ...],
    ) -> bool:
        all_end = True
        for text, commands in branches:
            condition = self._parsed(text) if text else None
            holds = True if condition is None else _for_insert(condition)
            if condition is not None and holds is None:
                self.expressions.append(condition)
                all_end &= self.follow(commands, (*conditions, condition))
                conditions += (e.Form("not", (condition,)),)
                continue
            self.tests_operation |= condition is not None
            if holds:
                return self.follow(commands, conditions) and all_end
        return False


def _for_insert(condition: e.Expression) -> bool | None:
    """The value of a condition that TG_OP decides; None for any other."""
    match condition:
        case e.Operation(
            (operator,), (e.ColumnRef(("tg_op",)), e.Constant("string", text)), form="plain"
        ) | e.Operation((operator,), (e.Constant("string", text), e.ColumnRef(("tg_op",))), form="plain") if (
            operator in ("=", "<>")
        ):
            return (text == "INSERT") == (operator == "=")
        case e.Form("in", (e.ColumnRef(("tg_op",)), *listed), operator):
            texts = [each.text for each in listed if isinstance(each, e.Constant) and each.kind == "string"]
            return ("INSERT" in texts) == (operator == "=") if len(texts) == len(listed) else None
        case e.Form("and" | "or" as kind, terms):
            # Only the terms before the deciding one are certain to be evaluated.
            for term in terms:
                if (value := _for_insert(term)) is not (kind == "and"):
                    return value
            return kind == "and"
    return None
