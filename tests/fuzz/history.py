"""A case's plan, as Hypothesis draws it, and the statements that it turns into."""

from typing import NamedTuple

from hypothesis import strategies as st

from fuzz import blocks, domains, functions, names, partitions, probes, tables, triggers, writes
from fuzz.dice import Dice, NothingFits
from fuzz.state import Statement

# What Hypothesis shrinks a seed to. It stands for no step.
SKIPPED = bytes(5)


def undone(state):
    """Changes that a rollback takes away again."""
    to_savepoint = state.in_transaction or state.dice.chance(0.5)
    if not state.in_transaction:
        state.savepoints.clear()
        yield "BEGIN"
    if to_savepoint:
        yield "SAVEPOINT undo"
    for _ in range(state.dice.number(1, 2)):
        yield from _step(state, {step: weight for step, weight in CHANGES.items() if step not in _TRANSACTIONS})
    yield "ROLLBACK TO undo" if to_savepoint else "ROLLBACK"


GROUNDWORK = {
    functions.create_function: 10,
    functions.overload_function: 3,
    functions.shadow_built_in: 0.5,
    functions.create_operator: 0.7,
    functions.create_cast: 2,
    domains.create_domain: 4,
    domains.create_type: 1,
    domains.create_sequence: 1.5,
    names.create_schema: 1.5,
}
TABLES = {tables.create_table: 8, partitions.create_tree: 2, writes.create_as: 0.7}
WRITES = {writes.copy: 12, writes.insert: 0.7, tables.add_column: 2, tables.change_type: 2, probes.inlining: 4}
CHANGES = {
    **{step: weight / 5 for step, weight in (GROUNDWORK | TABLES).items()},
    functions.replace_function: 3,
    functions.alter_function: 3,
    domains.alter_domain: 3,
    tables.derive_table: 1.5,
    tables.change_inheritance: 0.5,
    tables.add_column: 3,
    tables.change_type: 3,
    tables.change_default: 3,
    tables.drop_column: 0.7,
    tables.change_storage: 0.5,
    tables.add_identity: 0.3,
    partitions.add_partition: 1,
    partitions.attach: 2,
    partitions.detach: 1.5,
    triggers.create_trigger: 2,
    triggers.change_trigger: 2,
    triggers.add_foreign_key: 0.2,
    triggers.create_view: 0.5,
    names.set_search_path: 1,
    names.rename: 2,
    names.rename_column: 0.7,
    names.move: 1,
    names.change_schema: 0.5,
    names.drop: 1.5,
    names.control_transaction: 2,
    undone: 1.5,
    probes.inlining: 3,
    probes.folding: 3,
    probes.conversion: 1.5,
    probes.relabelled_built_in: 0.1,
    writes.copy: 6,
    writes.insert: 0.5,
    writes.create_as: 0.4,
}
_TRANSACTIONS = (names.control_transaction, undone)
# Each case favours the steps of some modules. An even mix would seldom go deep into any subject.
THEMES = (
    (),
    (functions,),
    (functions, probes),
    (domains, tables),
    (partitions, triggers),
    (partitions,),
    (names,),
    (tables,),
)


class Plan(NamedTuple):
    theme: int
    groundwork: list[bytes]
    tables: list[bytes]
    changes: list[bytes]
    writes: list[bytes]

    @property
    def seeds(self):
        return [seed for part in self[1:] for seed in part]


def _seeds(fewest, most):
    return st.lists(st.binary(min_size=len(SKIPPED), max_size=len(SKIPPED)), min_size=fewest, max_size=most)


PLANS = st.builds(Plan, st.integers(0, len(THEMES) - 1), _seeds(2, 6), _seeds(1, 1), _seeds(3, 9), _seeds(1, 2))


def _step(state, weights):
    for _ in range(10):
        has_begun = False
        try:
            for statement in state.dice.weighted(weights)(state):
                has_begun = True
                yield statement
            return
        except NothingFits:
            if has_begun:
                return


def statements(state, plan, in_blocks=0.0):
    """Each is made only once the one before it has run. A share `in_blocks` of the DDL goes into DO blocks."""
    favoured = {module.__name__ for module in THEMES[plan.theme]}
    for stock, seeds in zip((GROUNDWORK, TABLES, CHANGES, WRITES), plan[1:], strict=True):
        factor = {partitions.create_tree: 40}
        weights = {step: w * (factor.get(step, 4) if step.__module__ in favoured else 1) for step, w in stock.items()}
        for seed in seeds:
            if seed != SKIPPED:
                state.dice = Dice(seed)
                for each in _step(state, weights):
                    statement = Statement(each) if isinstance(each, str) else each
                    yield blocks.wrapped(state, statement) if in_blocks and state.dice.chance(in_blocks) else statement
                if in_blocks and state.dice.chance(in_blocks):
                    yield from blocks.probe(state)
