"""Typed expressions and queries over constants, variables, the system views and rows that the analyzer cannot know."""

TABLES = ("customer", "purchase", "note", "labels", "absent")
COLUMNS = ("id", "label", "gone", "bits", "ctid", "amount")
MEMBERS = [
    "stamp",
    "recheck",
    "has_label",
    "one_id",
    "of_customer",
    "is_small",
    "no_overlap",
    "is_positive",
    "customer_id_not_null",
]

# Each {kind} is filled with another form of that kind. The first list of a kind has those that end the recursion.
FORMS = {
    "int": (
        ["0", "1", "2", "3", "(-1)", "7", "i", "j", "NULL::int", "(SELECT max(n) FROM config WHERE name = {name})"],
        [
            *(f"({{int}} {operator} {{int}})" for operator in "+-*/%"),
            "{numeric}::int",
            "{text}::int",
            "length({text})",
            "cardinality({array})",
            "array_length({array}, {dimension})",
            "array_upper({array}, {dimension})",
            "array_lower({array}, {dimension})",
            "cardinality({matrix})",
            "array_length({matrix}, {dimension})",
            "halved({int})",
            "doubled({int})",
            *["(SELECT count(*) FROM {rows})::int"] * 3,
            "(SELECT count(v) FROM {rows})::int",
            "(SELECT count(DISTINCT v) FROM {rows})::int",
            "(SELECT count(*) FILTER (WHERE {on_row}) FROM {rows})::int",
            "(SELECT count(*) WHERE {bool})::int",
            "coalesce({int}, {int})",
            "nullif({int}, {int})",
            "CASE WHEN {bool} THEN {int} ELSE {int} END",
        ],
    ),
    "numeric": (
        ["2.5", "(-0.5)", "5.", "1e1", "1.50", "x"],
        ["{int}::numeric", "{numeric}::numeric(4, 0)", *(f"({{numeric}} {each} {{int}})" for each in "+*/%")],
    ),
    "text": (
        [
            *(f"{each}::text" for each in ("'a'", "'a_b'", "''", "'A b'", "'12'", "'ß'", "'a\\b'", "'time'", "NULL")),
            *("s", "t", "(SELECT name FROM config WHERE n IS NULL)", "(SELECT name FROM config WHERE flag)"),
        ],
        [
            *["({text} || {text})"] * 3,
            "({text} || {any})",
            "{any}::text",
            "{text}::varchar(2)::text",
            "concat({any}, {any})",
            "concat_ws({text}, {any}, {any})",
            "format('%s-%L', {any}, {any})",
            "format('%I', {text})",
            "format('%3s|%-3s', {text}, {int})",
            "format('%*s', {int}, {text})",
            "format('%2$s%s%%', {text}, {text}, {text})",
            *(
                f"{name}({{text}})"
                for name in ["lower", "upper", "btrim", "quote_ident", "quote_literal", "quote_nullable"]
            ),
            "quote_literal({any})",
            "replace({text}, {text}, {text})",
            "left({text}, {int})",
            "lpad({text}, {int}, {text})",
            "split_part({text}, '_', {int})",
            "({array})[{int}]",
            "({matrix})[{int}][{int}]",
            "array_to_string({array}, {text})",
            "array_to_string({array}, ',', {text})",
            "array_to_string(ARRAY[{bool}], ',')",
            "joined({text})",
            "joined(tail => {text}, head => {text})",
            "(SELECT v FROM {rows} ORDER BY v DESC LIMIT 1)",
            "(SELECT v FROM {rows})",
            "(SELECT string_agg(v, {text}) FROM {list})",
            "(ARRAY(SELECT v FROM {rows} ORDER BY v DESC))[1]",
            "coalesce({text}, {text})",
            "nullif({text}, {text})",
            "CASE {int} WHEN 1 THEN {text} WHEN {int} THEN {text} END",
        ],
    ),
    "array": (
        ["a", "'{{}}'::text[]", "'{{a,NULL,\"b c\"}}'::text[]", "'{{\"\", b }}'::text[]", "NULL::text[]"],
        [
            *["ARRAY[{text}, {text}]"] * 2,
            "({array} || {text})",
            "({text} || {array})",
            "({array} || {array})",
            "({array} || '{{c,d}}')",
            "array_append({array}, {text})",
            "string_to_array({text}, {text})",
            "ARRAY(SELECT v FROM {list})",
            "(SELECT array_agg(v) FROM {list})",
            "coalesce({array}, {array})",
        ],
    ),
    "matrix": (["ARRAY[['a', 'b', 'c'], ['d', 'e', 'f']]"], ["({matrix} || ARRAY['x', 'y', 'z'])"]),
    "bool": (
        ["true", "false", "NULL::bool", "b", "FOUND", "(SELECT bool_and(flag) FROM config WHERE name = {name})"],
        [
            *(f"({{int}} {operator} {{int}})" for operator in ("=", "<>", "<", ">=")),
            *(f"({{text}} {operator} {{text}})" for operator in ("=", "<>", "IS DISTINCT FROM")),
            *(f"({{text}} {operator} {{pattern}})" for operator in ("LIKE", "NOT LIKE", "ILIKE")),
            *(f"({{bool}} {test})" for test in ("IS TRUE", "IS NOT FALSE", "IS UNKNOWN", "AND {bool}", "OR {bool}")),
            *["({any} IS NULL)", "({array} IS NOT NULL)", "(NOT {bool})", "('yes' IS TRUE)"],
            "({numeric} > {int})",
            "({int} BETWEEN {int} AND {int})",
            "({text} NOT IN ({text}, {text}))",
            "({text} = ANY ({array}))",
            "({text} <> ALL ({array}))",
            "({text} IN (SELECT v FROM {rows}))",
            *["EXISTS (SELECT FROM {rows})"] * 4,
            "EXISTS (SELECT FROM {rows} HAVING count(*) = 0)",
            "EXISTS (SELECT count(*) FROM {rows} LIMIT {int})",
            "((SELECT count(*) FROM {rows}) > 0)",
            "is_configured({text})",
            "has_prefix({prefix})",
            "has_column({table}, {column})",
            "({table}::regclass IS NOT NULL)",
        ],
    ),
    "any": (["{int}", "{text}", "{bool}", "{numeric}"], []),
    # A relation with one text column, v. The rows of a list come in a known order.
    "list": (
        ["unnest({array}) v", "(VALUES ({text}), ({text})) l (v)"],
        [
            "unnest({matrix}) v",
            "(SELECT g::text FROM generate_series({int}, {int}) g) l (v)",
            "(SELECT g::text FROM generate_series({numeric}, 3) g) l (v)",
            "(VALUES ({text}), ({text}) {cut}) l (v)",
            "(SELECT v FROM {list} WHERE {on_row}) l",
            "(SELECT unnest({array}) {cut}) l (v)",
            "(SELECT unnest({array}) || 'x') l (v)",
            "(SELECT unnest({array}), 1) l (v)",
            "(SELECT regexp_split_to_table({text}, '_')) l (v)",
            "(SELECT up_to({int})::text) l (v)",
        ],
    ),
    "rows": (
        ["{list}", "({view}) l (v)", "({view}) l (v)"],
        [
            "(SELECT v FROM {rows} WHERE {on_row}) l",
            "(SELECT v FROM {rows} {cut}) l",
            "(SELECT DISTINCT v FROM {rows}) l",
            "(SELECT DISTINCT ON (v IS NULL) v FROM {rows}) l",
            "(SELECT v FROM {rows} GROUP BY v) l",
            "(SELECT v FROM {rows}, generate_series(1, {int})) l",
            "(SELECT v FROM {rows} LEFT JOIN nothing ON true) l",
            "(SELECT name FROM config) l (v)",
            "(SELECT c.s FROM (SELECT name AS s FROM config) c LEFT JOIN nothing ON true WHERE c.s = 'b') l (v)",
        ],
    ),
    "view": (
        [
            "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' AND tablename NOT LIKE 'mark%'",
            "SELECT tablename::text FROM pg_tables WHERE tablename = {table_or_catalog}",
            "SELECT table_name::text FROM information_schema.tables WHERE table_schema = 'pg_catalog'",
            "SELECT nspname::text FROM pg_namespace WHERE nspname = 'pg_toast'",
            *["SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass({table}){of_attribute}"] * 3,
            "SELECT column_name::text FROM information_schema.columns WHERE table_name = {table_or_catalog}{of_column}",
            "SELECT column_name::text FROM information_schema.columns WHERE table_name = {table}{of_column}",
            "SELECT tgisinternal::text FROM pg_trigger WHERE tgrelid = to_regclass({table})",
            "SELECT tgname::text FROM pg_trigger WHERE tgrelid = to_regclass({table}) AND NOT tgisinternal",
            "SELECT event_manipulation::text FROM information_schema.triggers WHERE event_object_table = {table}",
            "SELECT contype::text FROM pg_constraint WHERE conrelid = to_regclass({table})",
            *["SELECT contype::text FROM pg_constraint WHERE conname = {member}"] * 2,
            "SELECT constraint_type::text FROM information_schema.table_constraints WHERE table_name = {table}",
            "SELECT table_name::text FROM information_schema.table_constraints WHERE constraint_name = {member}",
            "SELECT relname::text FROM pg_class WHERE relname = {table}"
            " AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = oid)",
            "SELECT attname::text FROM pg_attribute a JOIN pg_class c ON c.oid = attrelid"
            " JOIN pg_namespace ns ON ns.oid = relnamespace"
            " WHERE relname = {table} AND nspname = 'public'{of_attribute}",
            "SELECT tgname::text FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE proname = 'fired'",
            "SELECT relname::text FROM pg_class, pg_constraint WHERE conrelid = pg_class.oid AND conname = {member}",
            "SELECT typname::text FROM pg_type JOIN pg_attribute ON atttypid = pg_type.oid"
            " WHERE attrelid = to_regclass({table}) AND attname = {column}",
            "SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname = {member}",
            "SELECT (oid::text = relname::text)::text FROM pg_class WHERE relname = {table}",
            "SELECT relnamespace::regnamespace::text FROM pg_class WHERE relname = {table}",
            "SELECT relkind::text FROM pg_class WHERE relname = {member}",
            "SELECT relname::text FROM pg_class WHERE relname LIKE 'purchase%'",
            "SELECT typname::text FROM pg_type WHERE typname LIKE '%positive'",
            "SELECT data_type::text FROM information_schema.columns WHERE table_name = {table}",
            "SELECT proname::text FROM pg_proc WHERE proname = 'lower'",
            "SELECT p.first::text FROM (SELECT * FROM pg_tables WHERE tablename = {table}) p (first)",
        ],
        [],
    ),
    "of_attribute": (
        ["", " AND attnum > 0", " AND attnum > 0 AND NOT attisdropped", " AND attnum = 3", " AND attname = {column}"],
        [],
    ),
    "of_column": (
        ["", " AND column_name = {column}", " AND character_maximum_length IS NULL", " AND column_default IS NULL"],
        [],
    ),
    "on_row": (["v IS NOT NULL", "v = {text}", "v <> {text}", "v LIKE {pattern}", "{bool}"], []),
    "cut": (["LIMIT 1", "LIMIT 0", "LIMIT 5", "OFFSET 1", "LIMIT {int}"], []),
    "dimension": (["1", "1", "1", "2"], []),
    "pattern": (["'a%'", "'%b'", "'_'", "'a\\_b'", "'%'"], []),
    "data": (["'config'", "'nothing'"], []),
    "name": (["'a'", "'b'", "'c'"], []),
    "prefix": (["'lab'", "'cust'"], []),
    "table": ([f"'{name}'" for name in TABLES], []),
    "table_or_catalog": (["{table}", "'pg_class'"], []),
    "column": ([f"'{name}'" for name in COLUMNS], []),
    "member": ([f"'{name}'" for name in MEMBERS], []),
}


class _Filler(dict):
    def __init__(self, dice, depth):
        self._dice, self._depth = dice, depth

    def __missing__(self, kind):
        leaves, branches = FORMS[kind]
        form = self._dice.one(*(branches if branches and self._depth > 0 and self._dice.chance(0.7) else leaves))
        return filled(self._dice, form, self._depth - bool(branches))


def filled(dice, form, depth=2):
    return form.format_map(_Filler(dice, depth))
