"""Which features a case exercises, going by the SQL that the server accepted and by the schema that its writes met."""

import re

_IN_SCRIPT = {
    "COPY with a column list": r"^COPY \S+ \(",
    "COPY without a column list": r"^COPY \S+ FROM",
    "COPY WHERE": r"^COPY .* WHERE ",
    "COPY DEFAULT": r"DEFAULT '@'",
    "INSERT or MERGE": r"^(INSERT|MERGE|WITH)",
    "CREATE TABLE AS and its kin": r"^(CREATE (TABLE|MAT\w+ VIEW) \S+ AS|SELECT .* INTO|REFRESH)",
    "type change": r"^ALTER TABLE .* TYPE ",
    "type change with USING": r" TYPE .* USING ",
    "added column": r"^ALTER TABLE .* ADD (COLUMN|IF|c\d)",
    "default with a branch": r"DEFAULT \(.*(CASE|COALESCE| AND | OR )",
    "default that calls a user function": r"^(CREATE|ALTER) (TABLE|DOMAIN) .*DEFAULT \(.*\bf\d+\(",
    "function that calls a user function": r"(\$\$|RETURN |ATOMIC ).*\bf\d+\(",
    "quoted SQL body": r"LANGUAGE sql AS",
    "SQL-standard body": r"BEGIN ATOMIC|^CREATE [^$\n]* RETURN ",
    "PL/pgSQL body": r"RETURNS (?!trigger).*plpgsql",
    "STRICT": r" STRICT",
    "SECURITY DEFINER": r"SECURITY DEFINER",
    "function with SET": r"(FUNCTION|ROUTINE) .* SET (work_mem|search_path)",
    "mislabelled volatile body": r"^CREATE .* (STABLE|IMMUTABLE) .*(random|clock_timestamp|timeofday|nextval)\(",
    "argument default": r"FUNCTION .* DEFAULT .* RETURNS",
    "variadic or polymorphic function": r"VARIADIC|anyelement",
    "CREATE OR REPLACE FUNCTION": r"REPLACE FUNCTION",
    "ALTER FUNCTION": r"^ALTER (FUNCTION|ROUTINE) (?!.*(RENAME|SCHEMA))",
    "operator or cast": r"^CREATE (OPERATOR|CAST)",
    "ALTER DOMAIN": r"^ALTER DOMAIN \S+ (SET [DN]|DROP|ADD)",
    "serial": r"serial\b",
    "identity": r"AS IDENTITY",
    "generated column": r"GENERATED ALWAYS AS \(",
    "LIKE or INHERITS": r"\(LIKE |INHERIT",
    "BEFORE ROW trigger": r" BEFORE .* EACH ROW",
    "AFTER ROW trigger": r" AFTER .* EACH ROW",
    "statement trigger": r"EACH STATEMENT",
    "INSTEAD OF trigger": r"INSTEAD OF",
    "constraint trigger or foreign key": r"CONSTRAINT TRIGGER|FOREIGN KEY",
    "transition table": r"REFERENCING",
    "ATTACH PARTITION": r"ATTACH",
    "DETACH PARTITION": r"DETACH",
    "search_path": r"^(SET|SELECT).*search_path",
    "RENAME or SET SCHEMA": r"RENAME|SET SCHEMA",
    "DROP ... CASCADE": r"DROP .* CASCADE",
    "ROLLBACK": r"^ROLLBACK(?! TO)",
    "ROLLBACK TO a savepoint": r"^ROLLBACK TO",
    "DO block with a guard": r"^DO .*(EXISTS \(|count\(\*\)|to_reg)",
    "DO block with a handler": r"^DO .*EXCEPTION WHEN",
    "DO block with a loop": r"^DO .* LOOP ",
    "DO block with EXECUTE": r"^DO .*EXECUTE (format|'|\$q)",
}
_IN_SCHEMA = {
    "overloads": lambda schema: len({each.name for each in schema.functions}) < len(schema.functions),
    "column of a domain": lambda schema: any(c.type.is_domain for table in schema.tables for c in table.columns),
    "nested domains": lambda schema: any(domain.base.is_domain for domain in schema.domains),
    "partitions": lambda schema: any(table.is_partition for table in schema.tables),
    "partitions on several levels": lambda schema: any(len(table.lineage) > 2 for table in schema.tables),
}
ALL = (*_IN_SCRIPT, *_IN_SCHEMA)


def of_script(script):
    return {name for name, pattern in _IN_SCRIPT.items() if re.search(pattern, script, re.MULTILINE)}


def of_schema(schema):
    return {name for name, holds in _IN_SCHEMA.items() if holds(schema)}
