"""What a CASCADE may take by way of objects that the catalog does not hold: collations and languages."""

from collections.abc import Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.builtins import extension_package
from pgmulti.catalog.notes import HasCollations
from pgmulti.catalog.store import Catalog
from pgmulti.replay.cascade import drop_objects
from pgmulti.replay.draft import Draft, Problem
from pgmulti.replay.uncertain.conditional import mark_conditional
from pgmulti.replay.uncertain.taint import taint_everything
from pgmulti.semantics.settings import current_database
from pgmulti.source.placeholders import may_be_same
from pgmulti.syntax import statements as s
from pgmulti_rules.facts import Unknown

_OF_THE_SERVER = ("sql", "c", "internal")


def place_collation(draft: Draft, node: s.DefineCollation) -> None:
    draft.catalog.put_note(HasCollations(draft.schema_for(node.name)))
    draft.assumes = True


def follow_cascade(draft: Draft, node: s.Drop, mark: int) -> None:
    """After schemas or extensions were dropped, which is what has changed since `mark`."""
    catalog, at = draft.catalog, draft.statement.location()
    changes = catalog.changes_since(mark)
    extensions = {old.name for old, new in changes if isinstance(old, o.Extension) and not new}
    extensions.update(each.name[-1] for each in node.objects if each.kind == "extension")
    if doomed := [function.id for name in extensions for function in _perhaps_in_its_language(catalog, name)]:
        mark = catalog.mark()
        drop_objects(draft, doomed, cascade=True)
        message = f"the CASCADE at {at.path}:{at.line} may drop a language, and the functions that are written in it"
        mark_conditional(catalog, mark, Unknown("not-analyzed", message, at=at))
    schemas = (old for old, _ in changes if isinstance(old, o.Schema))
    if any(catalog.has_note(HasCollations, schema.id) for schema in schemas) and catalog.all(o.Relation):
        message = f"the CASCADE at {at.path}:{at.line} drops a collation, and the columns that may use it"
        doubt = Unknown("not-analyzed", message, at=at)
        if taint_everything(catalog, doubt):
            draft.problems.append(Problem(doubt.rule, message, at, doubt.advice))


def _perhaps_in_its_language(catalog: Catalog, extension: str) -> Iterator[o.Function]:
    """A language is mostly named as its extension is. Any other may come from any extension outside contrib."""
    database = current_database(catalog)
    if extension_package(extension, catalog.server, database) and extension != "plpgsql":
        return
    for schema in catalog.all(o.Schema, database):
        for function in catalog.all(o.Function, schema.id):
            language = function.definition.body.language if function.definition else "internal"
            has_its_own = language == "plpgsql" or catalog.named(o.Extension, database, language)
            if language not in _OF_THE_SERVER and (may_be_same(language, extension) or not has_its_own):
                yield function
