"""The facts that tell whether batching would be safe: what reads the table while it is being written."""

import functools
from collections.abc import Collection, Iterable, Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Bound, BoundQuery, Id
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import sql_name, type_sql_name
from pgmulti.semantics.reads.relations import ReadAnalysis
from pgmulti.semantics.types import domains
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Necessity, Reader

# What runs for each row, described, and its expression.
PerRow = tuple[str, "Bound | BoundQuery"]


class Safety:
    """The safety facts of one write, each computed when a rule asks for it."""

    def __init__(self, catalog: Catalog, table: o.Relation) -> None:
        self._catalog = catalog
        self._table = table
        self._necessities: dict[Id, Necessity] = {}

    @functools.cached_property
    def _analysis(self) -> ReadAnalysis:
        return ReadAnalysis(self._catalog)

    @functools.cached_property
    def _receivers(self) -> list[o.Relation]:
        return self._catalog.family(self._table) if self._table.kind == "partitioned" else [self._table]

    @functools.cached_property
    def _showing_the_rows(self) -> set[Id]:
        """The table, its partitions, and every table that it inherits from."""
        found, pending = {receiver.id for receiver in self._receivers}, list(self._table.parents)
        while pending:
            found.add(parent := pending.pop())
            pending += self._catalog.relation(parent).parents
        return found

    def necessity(self, code: Id) -> Necessity:
        if code not in self._necessities:
            reads = self._analysis.of(code)
            is_needed = reads.relations & self._showing_the_rows
            self._necessities[code] = "needed" if is_needed else "cautious" if reads.complete else "unknown"
        return self._necessities[code]

    def stable_signature(self, code: Id) -> str:
        """Only for a function that changes nothing, calls nothing volatile, and does not read this table."""
        catalog, reads = self._catalog, self._analysis.of(code)
        function = catalog.get(o.Function, code)
        callees = filter(None, map(catalog.function, reads.functions - {code}))
        if not (function and function.definition and function.definition.body.language in ("sql", "plpgsql")):
            return ""
        if (
            function.extension
            or not reads.only_reads
            or self.necessity(code) != "cautious"
            or any(f.volatility == "volatile" for f in callees)
        ):
            return ""
        return f"{sql_name(catalog, function)}({', '.join(type_sql_name(catalog, each) for each in function.types)})"

    def readers(
        self, supplied: Collection[str] | None, extra: Iterable[PerRow], with_policies: bool
    ) -> tuple[Reader, ...]:
        found: dict[Reader, None] = {}
        for what, expression in (*self._per_row(supplied, with_policies), *extra):
            for call in self._analysis.calls_in(expression):
                user_functions = (function for function in call.functions if o.is_user_object(function))
                if any(
                    self._analysis.seeing_new_rows(function) & self._showing_the_rows for function in user_functions
                ):
                    found[Reader(what, call.name, locate(call.at))] = None
        return tuple(found)

    def _per_row(self, supplied: Collection[str] | None, with_policies: bool) -> Iterator[PerRow]:
        catalog, table = self._catalog, self._table
        checks = {
            c.origin: c for receiver in self._receivers if receiver.kind != "foreign" for c in receiver.constraints
        }
        yield from (
            (f'the CHECK constraint "{c.name}"', c.check.expression) for c in checks.values() if c.check and c.enforced
        )
        for column in table.columns:
            chain = list(domains(catalog, column.type.removesuffix("[]")))
            for domain in chain:
                what = f"a constraint of the domain {catalog.qualified(domain)}"
                yield from ((what, c.check.expression) for c in domain.constraints if c.check)
            default = column.default or (chain[0].default if chain else None)
            if default and supplied is not None and column.name not in supplied:
                yield f'the default of column "{column.name}"', default.expression
        for policy in catalog.all(o.Policy, table.id) if with_policies and table.row_security else ():
            if policy.command in ("all", "insert") and (condition := policy.check or policy.using):
                yield f'the policy "{policy.name}"', condition.expression
