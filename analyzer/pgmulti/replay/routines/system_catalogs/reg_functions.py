"""to_regclass() and similar functions, current_schema and current_setting()."""

from pgmulti.catalog.objects import Function, Relation, Type
from pgmulti.catalog.store import Catalog
from pgmulti.replay.draft import first_schema_doubt
from pgmulti.replay.routines.system_catalogs.views import SystemViews
from pgmulti.replay.routines.values import Oid, Placeholders, Value
from pgmulti.replay.uncertain.former_names import is_former_name
from pgmulti.semantics import names
from pgmulti.semantics.object_literals import named_type, signature_types
from pgmulti.semantics.settings import setting
from pgmulti.semantics.types import is_known
from pgmulti.semantics.undefined import unread_function
from pgmulti.source.lexer import split_names
from pgmulti.source.placeholders import placeholders_in, quote_name
from pgmulti.syntax import expressions as e

# The error that a cast to each type raises for an undefined name, where to_regclass() gives NULL.
IF_MISSING = {
    "regclass": "undefined_table",
    "regtype": "undefined_object",
    "regnamespace": "invalid_schema_name",
    "regproc": "undefined_function",
    "regprocedure": "undefined_function",
}


class Lookups:
    def __init__(self, catalog: Catalog, views: SystemViews, placeholders: Placeholders) -> None:
        self._catalog = catalog
        self._views = views
        self._placeholders = placeholders

    def find(self, kind: str, text: str) -> Value:
        catalog, views, name = self._catalog, self._views, split_names(text.partition("(")[0])
        if placeholders_in(text) or not name or name[-1].startswith("pg_") or name[0] == "information_schema":
            return self._placeholders.new()
        if any(is_former_name(catalog, part) for part in name):
            return self._placeholders.new()
        if kind == "regclass":
            relation = names.find_relation(catalog, name)
            if relation is None:
                return self._placeholders.new() if views.may_be_index(name[-1]) or self._is_ambiguous(name) else None
            return views.oid(relation) if views.exists(relation) else self._placeholders.new()
        if kind == "regnamespace":
            schema = names.find_schema(catalog, name[0])
            return schema and (self._placeholders.new() if catalog.absence_doubt(schema) else Oid(schema, name[0]))
        if names.may_mean_another(catalog, Type if kind == "regtype" else Function, name):
            return self._placeholders.new()
        if kind == "regtype":
            subject = catalog.type(named_type(catalog, text))
            return subject and (Oid(subject.id) if views.exists(subject) else self._placeholders.new())
        return self._function(name, text if kind == "regprocedure" else None)

    def is_visible(self, relation_id: str) -> Value:
        """Whether the relation's bare name finds it."""
        relation = self._catalog.get(Relation, relation_id)
        found = self.find("regclass", quote_name(relation.name)) if relation else self._placeholders.new()
        return found.id == relation_id if isinstance(found, Oid) else found or False

    def _is_ambiguous(self, name: e.Name) -> bool:
        """Whether a name that matched no relation may still match one on the real database."""
        is_hiding = len(name) == 1 and names.hides_a_relation(self._catalog, name[0])
        return is_hiding or names.may_mean_another(self._catalog, Relation, name)

    def _function(self, name: e.Name, signature: str | None) -> Value:
        """Look up a function. Without a `signature`, the name must have no overloads."""
        catalog, overloads = self._catalog, names.visible_functions(self._catalog, name)
        if unread_function(catalog, name[-1]):
            return self._placeholders.new()
        if overloads and signature is not None:
            if (types := signature_types(catalog, signature)) is None:
                return self._placeholders.new()
            if not all(map(is_known, (*types, *(each for function in overloads for each in function.types)))):
                return self._placeholders.new()
            overloads = [function for function in overloads if function.types == types]
        if not all(map(self._views.exists, overloads)):
            return self._placeholders.new()
        return Oid(overloads[0].id) if len(overloads) == 1 else None

    def session_value(self, name: str, arguments: list[Value]) -> Value:
        if name == "current_schema":
            schema = names.creation_schema(self._catalog)
            is_in_doubt = first_schema_doubt(self._catalog, schema and names.find_schema(self._catalog, schema))
            return self._placeholders.new() if is_in_doubt else schema
        if arguments[:1] == ["server_version_num"]:
            return str(self._catalog.server * 10000 + 99)  # A recent minor release.
        found = setting(self._catalog, str(arguments[0]).lower()) if arguments else None
        return found if isinstance(found, str) else self._placeholders.new()
