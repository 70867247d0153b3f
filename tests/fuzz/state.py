"""What a step works with, and the statements that it yields."""

from typing import NamedTuple

from fuzz.dice import Dice


class Statement(NamedTuple):
    """`asks` is "rows" for a write, and "rewrite" for DDL that may or may not rewrite a table.

    With "nothing", it is not compared at all. A DO block has the DDL that it is there for as `inner`.
    """

    sql: str
    asks: str = ""
    rows: str = ""
    inner: str = ""

    @property
    def alters(self):
        return (self.inner or self.sql).startswith("ALTER")

    @property
    def text(self):
        return f"{self.sql};\n{self.rows}\\.\n" if self.sql.startswith("COPY") else f"{self.sql};\n"


class CaseState:
    """What the steps of one case share. `schema` is the server's as it is now, so each statement changes it."""

    def __init__(self, session):
        self._session = session
        self.major = session.major
        self.dice = Dice(0)
        self.savepoints = []
        # For each expression, those that shrinking may put in its place.
        self.simpler = {}

    @property
    def schema(self):
        return self._session.schema

    @property
    def in_transaction(self):
        return self._session.in_transaction

    def name(self, subject):
        if subject.schema == "pg_catalog":
            return subject.name
        return subject.name if self.dice.chance(0.8) and self.schema.is_visible(subject) else subject.qualified

    def new_name(self, prefix, taken=()):
        """From a small stock, so that names come back after a drop or a rename, and meet in different schemas."""
        home = self.dice.pick(self.schema.schemas).name if self.dice.chance(0.25) else ""
        first = home or next((name for name in self.schema.path if not name.startswith("pg_")), "")
        used = {each.name for each in taken if each.schema == first}
        name = self.unused(prefix, used)
        return f"{home}.{name}" if home else name

    def unused(self, prefix, used):
        start = self.dice.number(1, 4)
        return next(name for number in range(start, 99) if (name := f"{prefix}{number}") not in used)
