-- The whole file as one value, so that a failure prints none of it. What is null or false is left out.
-- Objects that came with initdb have an oid below 16384.
WITH schemas AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^(pg_toast|pg_temp_|information_schema$)'
), members AS (
    SELECT classid, objid, min(extname::text) AS extension
    FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
    WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
    GROUP BY classid, objid
), relations AS (
    SELECT c.oid AS id, nspname, c.*
    FROM pg_class c JOIN schemas n ON n.oid = relnamespace
    WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm', 'S', 'c')
), types AS (
    SELECT t.oid AS id, nspname, t.*
    FROM pg_type t JOIN schemas n ON n.oid = typnamespace
    WHERE t.oid >= 16384 AND typtype <> 'c'
        AND NOT EXISTS (SELECT FROM pg_type element WHERE element.oid = t.typelem AND element.typarray = t.oid)
), calls AS (
    -- What each default calls, directly or through an operator. A domain also depends on its base type's I/O.
    SELECT classid AS caller_class, objid AS caller,
        array_agg(DISTINCT p.oid::regprocedure::text COLLATE "C"
            ORDER BY p.oid::regprocedure::text COLLATE "C") AS calls
    FROM pg_depend
    LEFT JOIN pg_operator o ON refclassid = 'pg_operator'::regclass AND o.oid = refobjid
    JOIN pg_proc p ON p.oid = CASE WHEN refclassid = 'pg_proc'::regclass THEN refobjid ELSE oprcode::oid END
    WHERE p.oid >= 16384 AND (classid = 'pg_attrdef'::regclass OR classid = 'pg_type'::regclass AND EXISTS (
        SELECT FROM pg_type t WHERE t.oid = objid AND typdefaultbin IS NOT NULL
            AND p.oid NOT IN (typoutput::oid, typsend::oid, typanalyze::oid)))
    GROUP BY classid, objid
), firing (code, enabled) AS (
    -- Not to be joined: the planner would expect hardly any rows, and compare each with every relation.
    VALUES ('O', 'origin'), ('A', 'always'), ('R', 'replica'), ('D', 'never')
), objects (section, schema, name, part, place, entry) AS (
    -- reset_val is what the session began with, before this script's own settings.
    SELECT 1, '', lower(name), 0, 0, json_build_object(
        'object', 'setting', 'name', lower(name),
        'value', CASE WHEN context = 'postmaster' THEN current_setting(name) ELSE reset_val END)
    FROM pg_settings
    WHERE name IN ('TimeZone', 'search_path', 'wal_level', 'shared_buffers', 'default_table_access_method',
        'session_replication_role')
  UNION ALL
    SELECT 2, '', nspname::text, 0, 0, json_build_object(
        'object', 'schema', 'name', nspname, 'is_user', nullif(nspname = current_user, false),
        'has_collations', (SELECT true FROM pg_collation WHERE collnamespace = n.oid LIMIT 1))
    FROM schemas n WHERE nspname <> 'pg_catalog'
  UNION ALL
    SELECT 3, '', extname::text, 0, 0, json_build_object(
        'object', 'extension', 'name', extname, 'schema', nspname, 'version', extversion,
        'requires', (
            SELECT array_agg(other.extname ORDER BY other.extname)
            FROM pg_depend JOIN pg_extension other ON other.oid = refobjid
            WHERE classid = 'pg_extension'::regclass AND objid = e.oid AND refclassid = classid))
    FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace
  UNION ALL
    SELECT 4, '', amname::text, 0, 0, json_build_object(
        'object', 'access_method', 'name', amname, 'handler', prosrc, 'extension', extension)
    FROM pg_am a JOIN pg_proc p ON p.oid = amhandler
    LEFT JOIN members ON classid = 'pg_am'::regclass AND objid = a.oid
    WHERE a.oid >= 16384 AND amtype = 't'
  UNION ALL
    SELECT 5, '', fdwname::text, 0, 0, json_build_object(
        'object', 'wrapper', 'name', fdwname, 'handler', prosrc, 'extension', extension)
    FROM pg_foreign_data_wrapper w LEFT JOIN pg_proc p ON p.oid = fdwhandler
    LEFT JOIN members ON classid = 'pg_foreign_data_wrapper'::regclass AND objid = w.oid
  UNION ALL
    -- The other foreign options may hold host names, commands and passwords.
    SELECT 6, '', srvname::text, 0, 0, json_build_object(
        'object', 'server', 'name', srvname, 'wrapper', fdwname,
        'batch_size', (SELECT option_value FROM pg_options_to_table(srvoptions) WHERE option_name = 'batch_size'),
        'updatable', (SELECT option_value FROM pg_options_to_table(srvoptions) WHERE option_name = 'updatable'))
    FROM pg_foreign_server JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
  UNION ALL
    SELECT 7, nspname::text, typname::text, 0, 0, json_build_object(
        'object', 'type', 'schema', nspname, 'name', typname,
        'kind', CASE typtype WHEN 'b' THEN 'base' WHEN 'd' THEN 'domain' WHEN 'e' THEN 'enum' WHEN 'r' THEN 'range'
            WHEN 'm' THEN 'multirange' ELSE 'pseudo' END,
        'category', typcategory, 'preferred', nullif(typispreferred, false),
        'base', CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod)
            WHEN 'r' THEN (SELECT format_type(rngsubtype, -1) FROM pg_range WHERE rngtypid = t.id)
            WHEN 'm' THEN (SELECT format_type(rngtypid, -1) FROM pg_range WHERE :multirange = t.id) END,
        'length', typlen, 'alignment', CASE typalign WHEN 'c' THEN 1 WHEN 's' THEN 2 WHEN 'i' THEN 4 ELSE 8 END,
        'not_null', nullif(typnotnull, false),
        'default', coalesce(pg_get_expr(typdefaultbin, 0), quote_literal(typdefault)), 'default_calls', calls,
        'io_functions', CASE typtype WHEN 'b' THEN ARRAY[typinput::regprocedure, typoutput::regprocedure]::text[] END,
        'subtype_diff', (
            SELECT rngsubdiff::regprocedure::text FROM pg_range WHERE rngtypid = t.id AND rngsubdiff::oid >= 16384),
        'labels', (SELECT array_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.id),
        'extension', extension)
    FROM types t LEFT JOIN members ON classid = 'pg_type'::regclass AND objid = t.id
    LEFT JOIN calls ON caller_class = 'pg_type'::regclass AND caller = t.id
  UNION ALL
    SELECT 7, nspname::text, typname::text, 1, 0, json_build_object(
        'object', 'domain_constraint', 'schema', nspname, 'domain', typname, 'name', conname,
        'definition', CASE contype WHEN 'n' THEN 'NOT NULL' ELSE pg_get_constraintdef(k.oid) END)
    FROM types t JOIN pg_constraint k ON contypid = t.id
  UNION ALL
    SELECT 8, nspname::text, proname::text, 0, 0, json_build_object(
        'object', 'function', 'schema', nspname, 'name', proname, 'arguments', pg_get_function_arguments(p.oid),
        'result', pg_get_function_result(p.oid), 'aggregate', nullif(aggfnoid IS NOT NULL, false),
        'signature', aggfnoid::regprocedure::text,
        'built_on', CASE WHEN aggfnoid IS NOT NULL THEN (
            SELECT array_agg(DISTINCT refobjid::regprocedure::text COLLATE "C"
                ORDER BY refobjid::regprocedure::text COLLATE "C")
            FROM pg_depend d
            WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND refclassid = d.classid
                AND refobjid >= 16384) END,
        'volatility', CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' ELSE 'volatile' END,
        'part_of_type', (
            SELECT true FROM pg_depend d
            WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND deptype = 'i' LIMIT 1),
        'extension', extension, 'definition', CASE WHEN aggfnoid IS NULL THEN pg_get_functiondef(p.oid) END)
    FROM pg_proc p JOIN schemas n ON n.oid = pronamespace LEFT JOIN pg_aggregate ON aggfnoid = p.oid
    LEFT JOIN members ON classid = 'pg_proc'::regclass AND objid = p.oid
    WHERE p.oid >= 16384
  UNION ALL
    -- The built-in functions written to since initdb, which recorded their privileges after its last change to them.
    SELECT 8, nspname::text, proname::text, 0, 0, json_build_object(
        'object', 'builtin_function', 'schema', nspname, 'name', proname, 'arguments', pg_get_function_arguments(p.oid),
        'definition', pg_get_functiondef(p.oid))
    FROM pg_proc p JOIN schemas n ON n.oid = pronamespace
    WHERE p.oid < 16384
        AND p.xmin::text::bigint > (SELECT min(xmin::text::bigint) FROM pg_init_privs WHERE privtype = 'i')
        AND NOT EXISTS (SELECT FROM pg_aggregate WHERE aggfnoid = p.oid)
        AND NOT EXISTS (SELECT FROM members WHERE classid = 'pg_proc'::regclass AND objid = p.oid)
  UNION ALL
    SELECT 9, nspname::text, oprname::text, 0, 0, json_build_object(
        'object', 'operator', 'schema', nspname, 'name', oprname, 'left', format_type(nullif(oprleft, 0), -1),
        'right', format_type(nullif(oprright, 0), -1), 'function', oprcode::regprocedure::text, 'extension', extension)
    FROM pg_operator o JOIN schemas n ON n.oid = oprnamespace
    LEFT JOIN members ON classid = 'pg_operator'::regclass AND objid = o.oid
    WHERE o.oid >= 16384 AND oprcode::oid <> 0
  UNION ALL
    SELECT 10, '', '', 0, 0, json_build_object(
        'object', 'cast', 'source', format_type(castsource, -1), 'target', format_type(casttarget, -1),
        'context', CASE castcontext WHEN 'i' THEN 'implicit' WHEN 'a' THEN 'assignment' ELSE 'explicit' END,
        'function', nullif(castfunc, 0)::regprocedure::text, 'through_text', nullif(castmethod = 'i', false),
        'part_of_type', (
            SELECT true FROM pg_depend d
            WHERE d.classid = 'pg_cast'::regclass AND d.objid = c.oid AND deptype = 'i' LIMIT 1),
        'extension', extension)
    FROM pg_cast c LEFT JOIN members ON classid = 'pg_cast'::regclass AND objid = c.oid
    WHERE c.oid >= 16384 AND NOT EXISTS (
        SELECT FROM pg_type t WHERE t.oid IN (castsource, casttarget) AND typnamespace NOT IN (SELECT oid FROM schemas))
  UNION ALL
    SELECT 11, nspname::text, relname::text, 0, 0, json_build_object(
        'object', 'relation', 'schema', nspname, 'name', relname,
        'kind', CASE relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'partitioned' WHEN 'f' THEN 'foreign'
            WHEN 'v' THEN 'view' WHEN 'm' THEN 'matview' WHEN 'S' THEN 'sequence' ELSE 'composite' END,
        'unlogged', nullif(relpersistence = 'u', false),
        'parents', (
            SELECT json_agg(ARRAY[n.nspname, p.relname] ORDER BY inhseqno)
            FROM pg_inherits JOIN pg_class p ON p.oid = inhparent JOIN pg_namespace n ON n.oid = p.relnamespace
            WHERE inhrelid = r.id),
        'partition_bound', pg_get_expr(relpartbound, 0),
        'partition_key', CASE relkind WHEN 'p' THEN pg_get_partkeydef(r.id) END,
        'of_type', format_type(nullif(reloftype, 0), -1),
        'options', CASE WHEN :has_oids THEN reloptions || 'oids=true'::text ELSE reloptions END,
        'access_method', (SELECT amname FROM pg_am a WHERE a.oid = relam AND amname <> 'heap'),
        'tablespace', (SELECT spcname FROM pg_tablespace t WHERE t.oid = reltablespace),
        'server', srvname,
        'batch_size', (SELECT option_value FROM pg_options_to_table(ftoptions) WHERE option_name = 'batch_size'),
        'updatable', (SELECT option_value FROM pg_options_to_table(ftoptions) WHERE option_name = 'updatable'),
        'owner', CASE WHEN relrowsecurity THEN pg_get_userbyid(relowner) END,
        'owned_by', CASE relkind WHEN 'S' THEN (
            SELECT ARRAY[n.nspname, t.relname, attname]
            FROM pg_depend d JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
            JOIN pg_class t ON t.oid = attrelid JOIN pg_namespace n ON n.oid = t.relnamespace
            WHERE d.classid = 'pg_class'::regclass AND d.objid = r.id AND refclassid = d.classid
                AND deptype IN ('a', 'i') LIMIT 1) END,
        'row_security', nullif(relrowsecurity, false), 'force_row_security', nullif(relforcerowsecurity, false),
        'replica_identity', CASE WHEN relkind IN ('r', 'p') THEN
            CASE relreplident WHEN 'n' THEN 'nothing' WHEN 'f' THEN 'full' WHEN 'i' THEN 'index' END END,
        'rows', CASE WHEN relkind <> 'S' AND :counted THEN reltuples::bigint END,
        'managed_by', CASE WHEN (nspname, relname) IN (:hypertables) THEN 'timescaledb' END,
        'extension', extension, 'query', CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(r.id) END)
    FROM relations r LEFT JOIN pg_foreign_table ON ftrelid = r.id LEFT JOIN pg_foreign_server s ON s.oid = ftserver
    LEFT JOIN members ON (classid, objid) = (
        CASE relkind WHEN 'c' THEN 'pg_type' ELSE 'pg_class' END::regclass::oid,
        CASE relkind WHEN 'c' THEN reltype ELSE r.id END)
  UNION ALL
    SELECT 11, nspname::text, relname::text, 1, attnum, json_build_object(
        'object', 'column', 'schema', nspname, 'relation', relname, 'name', a.attname,
        'type', format_type(atttypid, atttypmod), 'not_null', nullif(attnotnull, false),
        -- Naming the table would lock it, and only a generated column's expression needs it.
        'default', pg_get_expr(adbin, CASE WHEN :generated = '' THEN 0::oid ELSE adrelid END), 'default_calls', calls,
        'generated', CASE :generated WHEN 's' THEN 'stored' WHEN 'v' THEN 'virtual' END,
        'identity', CASE attidentity WHEN 'a' THEN 'always' WHEN 'd' THEN 'by default' END,
        'inherited', nullif(NOT attislocal, false),
        'average_width', CASE WHEN reltuples > 0 THEN (
            SELECT avg_width FROM pg_stats s
            WHERE schemaname = nspname AND tablename = relname AND s.attname = a.attname
            ORDER BY inherited LIMIT 1) END)
    FROM relations r JOIN pg_attribute a ON attrelid = r.id LEFT JOIN pg_attrdef d ON adrelid = r.id AND adnum = attnum
    LEFT JOIN calls ON caller_class = 'pg_attrdef'::regclass AND caller = d.oid
    WHERE attnum > 0 AND NOT attisdropped AND relkind <> 'S'
  UNION ALL
    -- A partition's copies of its ancestors' keys and triggers are left out.
    SELECT 11, nspname::text, relname::text, 2, 0, json_build_object(
        'object', 'constraint', 'schema', nspname, 'relation', relname, 'name', conname,
        'definition', pg_get_constraintdef(k.oid))
    FROM relations r JOIN pg_constraint k ON conrelid = r.id
    WHERE contype NOT IN ('t', 'n') AND :parent_constraint = 0
  UNION ALL
    SELECT 11, nspname::text, r.relname::text, 3, 0, json_build_object(
        'object', 'index', 'schema', nspname, 'relation', r.relname, 'name', i.relname,
        'replica_identity', nullif(indisreplident, false), 'invalid', nullif(NOT indisvalid, false),
        'definition', pg_get_indexdef(indexrelid))
    FROM relations r JOIN pg_index ON indrelid = r.id JOIN pg_class i ON i.oid = indexrelid
  UNION ALL
    -- Without the function's arguments, in which webhooks keep their addresses and tokens.
    SELECT 11, nspname::text, relname::text, 4, 0, json_build_object(
        'object', 'trigger', 'schema', nspname, 'relation', relname, 'name', tgname,
        'enabled', (SELECT enabled FROM firing WHERE code = tgenabled::text),
        'definition', substring(pg_get_triggerdef(t.oid) FROM
            $$^((?:[^'"]|'[^']*'|"[^"]*")* EXECUTE (?:FUNCTION|PROCEDURE) (?:[^"(]|"[^"]*")*)\($$) || '()')
    FROM relations r JOIN pg_trigger t ON tgrelid = r.id
    -- A partition's copy follows from its parent's trigger, unless a statement trigger has since replaced that.
    WHERE coalesce((
        SELECT bool_and(parent.tgtype & 1 = 0) FROM pg_depend JOIN pg_trigger parent ON parent.oid = refobjid
        WHERE classid = 'pg_trigger'::regclass AND objid = t.oid AND refclassid = classid), NOT tgisinternal)
  UNION ALL
    SELECT 11, nspname::text, relname::text, 5, 0, json_build_object(
        'object', 'rule', 'schema', nspname, 'relation', relname, 'name', rulename,
        'enabled', (SELECT enabled FROM firing WHERE code = ev_enabled::text), 'definition', pg_get_ruledef(w.oid))
    FROM relations r JOIN pg_rewrite w ON ev_class = r.id
    WHERE ev_type <> '1'
  UNION ALL
    SELECT 11, nspname::text, relname::text, 6, 0, json_build_object(
        'object', 'policy', 'schema', nspname, 'relation', relname, 'name', polname,
        'command', CASE polcmd WHEN 'r' THEN 'select' WHEN 'a' THEN 'insert' WHEN 'w' THEN 'update'
            WHEN 'd' THEN 'delete' ELSE 'all' END,
        'restrictive', nullif(NOT polpermissive, false),
        'roles', (SELECT array_agg(rolname ORDER BY rolname) FROM pg_roles a WHERE a.oid = ANY (polroles)),
        'using', pg_get_expr(polqual, polrelid), 'check', pg_get_expr(polwithcheck, polrelid))
    FROM relations r JOIN pg_policy ON polrelid = r.id
  UNION ALL
    SELECT 12, '', evtname::text, 0, 0, json_build_object(
        'object', 'event_trigger', 'name', evtname, 'event', evtevent, 'tags', evttags,
        'enabled', (SELECT enabled FROM firing WHERE code = evtenabled::text), 'function', evtfoid::regprocedure::text)
    FROM pg_event_trigger
  UNION ALL
    SELECT 13, '', pubname::text, 0, 0, json_build_object(
        'object', 'publication', 'name', pubname, 'all_tables', nullif(puballtables, false),
        'schemas', :published_schemas,
        'publish', array_remove(ARRAY[
            CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END,
            CASE WHEN pubdelete THEN 'delete' END, CASE WHEN to_jsonb(p) @> '{"pubtruncate": true}' THEN 'truncate' END
        ], NULL),
        'via_partition_root', nullif(to_jsonb(p) @> '{"pubviaroot": true}', false),
        'generated_columns', nullif(to_jsonb(p) @> '{"pubgencols": "s"}', false))
    FROM pg_publication p
  UNION ALL
    SELECT 13, '', pubname::text, 1, 0, json_build_object(
        'object', 'published_table', 'publication', pubname, 'schema', nspname, 'relation', relname,
        'columns', (
            SELECT array_agg(attname ORDER BY attnum) FROM pg_attribute
            WHERE attrelid = r.id AND attnum = ANY (:published_columns)),
        'where', :published_rows)
    FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid JOIN relations r ON r.id = prrelid
@workload@), lines AS (
    SELECT section, schema, name, part, place, json_strip_nulls(entry)::text AS line FROM objects OFFSET 0
)
SELECT format(
    E'{"format":"pgmulti-snapshot","format_version":1,\n"server_version":%s,"database":%s,\n"objects":[\n%s\n]}',
    current_setting('server_version_num'),
    to_json(current_database()),
    string_agg(
        @masked_line@,
        E',\n' ORDER BY section, schema COLLATE "C", name COLLATE "C", part, place, line COLLATE "C"))
FROM lines
