"""Matches errors to the conditions of EXCEPTION handlers."""

from collections.abc import Collection

from pgmulti.syntax.plpgsql.nodes import COMPUTED

# Groups of errors, for SQL whose exact failure cannot be predicted, from the narrowest to the widest.
DATA_ERROR, DATA_OR_NAME_ERROR, ANY_ERROR = "data error", "data or name error", COMPUTED
_NOT_CAUSED = {
    DATA_ERROR: ("duplicate_", "dependent_", "undefined_", "invalid_schema_name"),
    DATA_OR_NAME_ERROR: ("duplicate_", "dependent_"),
    ANY_ERROR: (),
}
# From errcodes.txt: those that pgmulti foresees or migrations often name, and their classes.
_SQLSTATES = {
    "feature_not_supported": "0A000",
    "case_not_found": "20000",
    "cardinality_violation": "21000",
    "data_exception": "22000",
    "null_value_not_allowed": "22004",
    "division_by_zero": "22012",
    "invalid_parameter_value": "22023",
    "invalid_text_representation": "22P02",
    "integrity_constraint_violation": "23000",
    "not_null_violation": "23502",
    "foreign_key_violation": "23503",
    "unique_violation": "23505",
    "check_violation": "23514",
    "dependent_privilege_descriptors_still_exist": "2B000",
    "dependent_objects_still_exist": "2BP01",
    "invalid_schema_name": "3F000",
    "syntax_error_or_access_rule_violation": "42000",
    "insufficient_privilege": "42501",
    "duplicate_column": "42701",
    "undefined_column": "42703",
    "undefined_object": "42704",
    "duplicate_object": "42710",
    "duplicate_function": "42723",
    "ambiguous_function": "42725",
    "wrong_object_type": "42809",
    "undefined_function": "42883",
    "undefined_table": "42P01",
    "duplicate_schema": "42P06",
    "duplicate_table": "42P07",
    "query_canceled": "57014",
    "plpgsql_error": "P0000",
    "raise_exception": "P0001",
    "no_data_found": "P0002",
    "too_many_rows": "P0003",
    "assert_failure": "P0004",
}
_NAMES = {code: name for name, code in _SQLSTATES.items()}
_NOT_CAUGHT_BY_OTHERS = ("query_canceled", "assert_failure")


def catches(handler: Collection[str], error: str) -> bool | None:
    """Whether a handler catches an error (a name, a SQLSTATE or one of the groups above). None if it may."""
    names = [_NAMES.get(name.upper(), name) for name in handler]
    if error in _NOT_CAUSED:
        return None if any(not name.startswith(_NOT_CAUSED[error]) for name in names) else False
    answers = {_matches(name, _NAMES.get(error.upper(), error)) for name in names}
    return True if True in answers else None if None in answers else False


def is_expected(conditions: set[str], error: str) -> bool:
    """Whether a handler is meant for the error. OTHERS is not for an undefined name: the database may have it."""
    is_about_names = error.startswith(("undefined_", "invalid_schema_name"))
    return bool(catches(conditions - {"others"} if is_about_names else conditions, error))


def _matches(name: str, error: str) -> bool | None:
    if name in ("others", error):
        return name == error or error not in _NOT_CAUGHT_BY_OTHERS
    wanted, raised = _code(name), _code(error)
    if wanted and raised:
        return wanted == raised or wanted == raised[:2] + "000"
    # A condition that is missing from _SQLSTATES is neither one of those in it, nor the class of one.
    return False if error in _SQLSTATES or (name in _SQLSTATES and wanted[2:] != "000") else None


def _code(condition: str) -> str:
    is_code = len(condition) == 5 and any(map(str.isdigit, condition))
    return condition.upper() if is_code else _SQLSTATES.get(condition, "")
