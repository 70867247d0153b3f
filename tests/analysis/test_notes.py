"""Notes share the catalog's undo log with objects."""

from pgmulti.catalog.notes import AmbiguousNames, MayNotExist, Setting
from pgmulti.catalog.objects import Schema
from pgmulti.catalog.store import Catalog
from pgmulti_rules.facts import Unknown

DOUBT = Unknown("not-analyzed", "it may not have run")


def test_notes_are_undone_and_redone_with_objects():
    catalog = Catalog(18)
    zone = catalog.put_note(Setting("session", "timezone", "UTC"))
    mark = catalog.mark()
    schema = catalog.put(Schema(catalog.new_id(), "", "app"))
    catalog.put_note(MayNotExist(schema.id, DOUBT))
    catalog.put_note(AmbiguousNames())
    catalog.remove_note(zone)
    assert catalog.changes_since(mark) == [(None, schema)]
    diff = catalog.diff_since(mark)

    def state():
        ambiguous = catalog.has_note(AmbiguousNames)
        return catalog.all(Schema), catalog.absence_doubt(schema.id), ambiguous, catalog.notes(Setting)

    catalog.undo(mark)
    assert state() == ([], None, False, [zone])
    catalog.apply(diff)
    assert state() == ([schema], DOUBT, True, [])
