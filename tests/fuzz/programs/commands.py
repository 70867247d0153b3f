"""PL/pgSQL's control flow. SHOW stands where a value is probed, and MARK where being reached is."""

from fuzz.programs.expressions import filled

DECLARATIONS = (
    "DECLARE i int := 1; j int; x numeric := 3; s text := 'a'; t text; a text[]; b bool := true; line note%rowtype;"
    " item text; r record;"
)
_CONDITIONS = (
    *["others"] * 3,
    *["raise_exception", "division_by_zero", "data_exception", "unique_violation", "integrity_constraint_violation"],
    *["undefined_table", "undefined_column", "duplicate_column", "no_data_found", "too_many_rows", "case_not_found"],
    *["syntax_error_or_access_rule_violation", "assert_failure", "invalid_text_representation", "undefined_function"],
    "SQLSTATE '22012'",
    "SQLSTATE '23505'",
    "SQLSTATE '42P01'",
)
_SIMPLE = (
    *["SHOW({any});"] * 4,
    *["SHOW({bool});"] * 3,
    *(f"SHOW({name});" for name in ("i", "j", "s", "t", "item", "FOUND", "FOUND", "array_to_string(a, ',')")),
    *["MARK;"] * 4,
    "i := {int};",
    "i := i + 1;",
    "j := {numeric};",
    "x := {int};",
    "s := {text};",
    "t := {any};",
    "top.s := {text};",
    "a := {array};",
    "a := a || {text};",
    "b := {bool};",
    "PERFORM FROM {rows};",
    "SELECT v INTO t FROM {list};",
    "SELECT v, 1 INTO t, j FROM {rows} ORDER BY v DESC;",
    "SELECT v INTO r FROM {list}; SHOW(r.v);",
    "EXECUTE 'SELECT $1 + 1' INTO j USING {int};",
    "EXECUTE 'SELECT ' || quote_nullable({text}) INTO t;",
    "UPDATE config SET n = n WHERE name = {name};",
    "COMMENT ON TABLE note IS NULL;",
    "SELECT * INTO line FROM note; SHOW(line.label);",
    "SELECT {text}, NULL::text[] AS label INTO line; SHOW(line.label);",
    "SELECT {text} AS v INTO r; r.v := {text}; SHOW(r.v);",
    "SELECT * INTO t FROM pg_tables WHERE tablename = {table};",
    "SELECT * INTO t, j FROM unnest({array}) WITH ORDINALITY;",
    "SELECT * INTO j, t FROM parted({text});",
    "a[{dimension}] := {text};",
    "GET DIAGNOSTICS j = ROW_COUNT;",
    "DECLARE c CURSOR FOR SELECT v FROM {list}; BEGIN OPEN c; FETCH c INTO t; CLOSE c; END;",
    "PERFORM set_config('my.setting', {name}, true); SHOW(current_setting('my.setting', true));",
    "s := s || {text};",
    "t := first_named({array});",
    "ASSERT i IS NULL OR i IS NOT NULL;",
)
_FAILING = (
    "RAISE EXCEPTION 'no';",
    "RAISE unique_violation;",
    "RAISE SQLSTATE '22012';",
    "RAISE EXCEPTION 'no' USING ERRCODE = 'check_violation';",
    "RAISE EXCEPTION USING MESSAGE = 'errcode';",
    "IF {bool} THEN RAISE division_by_zero; END IF;",
    "ASSERT {bool}, 'no';",
    "j := 1 / {int};",
    "j := {text};",
    "PERFORM {table}::regclass;",
    "PERFORM 'absent'::regtype;",
    "PERFORM absent_function() FROM config;",
    "PERFORM current_setting('no.such');",
    "PERFORM FROM absent;",
    "PERFORM label FROM note LIMIT 1;",
    "PERFORM gone FROM customer LIMIT 1;",
    "UPDATE customer SET gone = 1;",
    "SELECT v INTO STRICT t FROM {rows};",
    "t := (SELECT v FROM {rows});",
    "CASE {int} WHEN 1 THEN NULL; END CASE;",
    "ALTER TABLE note ADD label text;",
    "PERFORM checked({int});",
    "BEGIN PERFORM checked({int}); EXCEPTION WHEN check_violation THEN RAISE; END;",
    "BEGIN RAISE unique_violation; EXCEPTION WHEN others THEN"
    " BEGIN j := 1 / 0; EXCEPTION WHEN others THEN END; RAISE; END;",
    "RAISE EXCEPTION 'no' USING ERRCODE = '220' || '12';",
    "FOREACH item IN ARRAY {array} LOOP END LOOP;",
    "EXECUTE 'DROP TABLE ' || 'absent';",
    "DROP TABLE customer;",
    "EXECUTE {text};",
    "DECLARE short varchar(1); BEGIN short := {text}; END;",
    "DECLARE amount positive; BEGIN amount := {int}; END;",
    "j := 2147483647 + {int};",
    "ALTER TABLE note DROP CONSTRAINT absent;",
    "DROP TRIGGER absent ON note;",
    "CREATE INDEX customer_pkey ON customer (id);",
    "ALTER TABLE note ALTER absent SET NOT NULL;",
    "CREATE TRIGGER other BEFORE INSERT ON nothing FOR EACH ROW EXECUTE PROCEDURE absent_function();",
    "ALTER TABLE nothing ADD other absent_type;",
    "CREATE TYPE positive AS ENUM ();",
    "ALTER TABLE customer ADD PRIMARY KEY (label);",
    "GRANT SELECT ON note TO absent_role;",
    "COMMENT ON TABLE absent IS NULL;",
    "INSERT INTO customer (id, label) VALUES (1, 'a'), (1, 'b');",
)
_BRANCHES = (
    "IF {bool} THEN BODY END IF;",
    "IF {bool} THEN BODY ELSIF {bool} THEN BODY ELSE BODY END IF;",
    "CASE {int} WHEN 0, 1 THEN BODY ELSE BODY END CASE;",
    "DECLARE s text := {text}; x int := 5; BEGIN BODY SHOW(top.s); END;",
    "DECLARE other ALIAS FOR i; BEGIN other := {int}; BODY END;",
    "<<part>> BEGIN BODY EXIT part WHEN {bool}; BODY END;",
    "IF {bool} THEN RETURN; END IF;",
    # The order of these rows is not known to the analyzer.
    "FOR item IN SELECT v FROM {rows} ORDER BY v DESC LOOP t := item; i := i + 1; END LOOP;",
    "FOR item IN SELECT v FROM {rows} ORDER BY v DESC LOOP t := item; EXIT; END LOOP; SHOW(t);",
)
_LOOPS = (
    "FOR i IN {int}..{int} LOOP BODY END LOOP;",
    "FOR i IN REVERSE {numeric}..1 BY 2 LOOP BODY END LOOP;",
    "FOR item IN SELECT v FROM {list} LOOP BODY END LOOP;",
    "FOR item IN EXECUTE 'SELECT name FROM ' || {data} LOOP BODY END LOOP;",
    "FOR r IN SELECT v FROM {list} LOOP s := r.v; BODY END LOOP;",
    "FOREACH a SLICE 1 IN ARRAY {matrix} LOOP BODY END LOOP;",
    "FOREACH item IN ARRAY coalesce({array}, '{{}}') LOOP BODY END LOOP;",
    "DECLARE passes int := 0; BEGIN WHILE passes < 3 AND {bool} LOOP passes := passes + 1; BODY END LOOP; END;",
    "<<around>> FOR j IN 1..2 LOOP LOOP BODY EXIT around WHEN {bool}; CONTINUE around; END LOOP; END LOOP;",
)
_JUMPS = ("EXIT WHEN {bool};", "CONTINUE WHEN {bool};")


def _command(dice, depth, jumps):
    kind = dice.weighted({"simple": 6, "branch": 1.5, "loop": 1.2, "handler": 1.5} if depth else {"simple": 1})
    if kind == "simple":
        return filled(dice, dice.one(*(_JUMPS if jumps and dice.chance(0.15) else _SIMPLE)), dice.one(1, 2, 2, 3))
    if kind == "handler":
        handlers = " ".join(f"WHEN {dice.one(*_CONDITIONS)} THEN MARK; BODY" for _ in range(dice.one(0, 1, 2)))
        form = f"BEGIN BODY {dice.one(*_FAILING)} MARK; BODY EXCEPTION {handlers} WHEN others THEN MARK; END;"
        form = form.replace(" WHEN others THEN MARK; END;", " END;") if handlers and dice.chance(0.4) else form
    else:
        form = dice.one(*(_LOOPS if kind == "loop" else _BRANCHES))
    # A CONTINUE would keep the bare LOOP going for ever.
    jumps = "around" not in form and (jumps or kind == "loop")
    first, *rest = filled(dice, form, 1).split("BODY")
    return first + "".join(commands(dice, dice.number(1, 2), depth - 1, jumps) + each for each in rest)


def commands(dice, count, depth=2, jumps=False):
    return " ".join(_command(dice, depth, jumps) for _ in range(count))
