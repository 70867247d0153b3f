  UNION ALL
    SELECT 14, '', '', 0, 0, json_build_object(
        'object', 'statistics', 'name', 'pg_stat_statements', 'access', :pgss_access,
        'preloaded', (SELECT true FROM pg_settings WHERE name = 'pg_stat_statements.max'),
        'track', (SELECT setting FROM pg_settings WHERE name = 'pg_stat_statements.track'),
        'track_utility', (SELECT setting FROM pg_settings WHERE name = 'pg_stat_statements.track_utility'))
  UNION ALL
    SELECT 15, nspname::text, relname::text, 0, 0, json_build_object(
        'object', 'inserted_rows', 'schema', nspname, 'name', relname, 'rows', inserted)
    FROM relations r, pg_stat_get_tuples_inserted(r.id) inserted WHERE relkind IN ('r', 'm') AND inserted > 0
  UNION ALL (
    WITH counted AS (
        SELECT *, CASE WHEN dbid <> (SELECT oid FROM pg_database WHERE datname = current_database())
                THEN 'other-database'
            WHEN query = '<insufficient privilege>' THEN 'hidden' WHEN query IS NULL THEN 'lost' END AS left_out
        FROM (:pgss_rows) pgss
    ), scrubbed AS (
        -- A comment becomes a space, and a literal $0. The text ends where it is not certain what is a string.
        SELECT counted.*, btrim(result.text, E' \t\r\n;') AS text, is_cut
        FROM counted, LATERAL (
            SELECT string_agg(regexp_replace(code, @number@, '\1$0', 'g') || CASE WHEN token IS NULL THEN ''
                    WHEN token ~ '^"' THEN token WHEN token ~ '^[-/]' THEN ' ' ELSE ' $0' END, '' ORDER BY n)
                    FILTER (WHERE NOT is_unsure) AS text,
                bool_or(is_unsure) AS is_cut
            FROM (
                SELECT code, token, n,
                    bool_or(code ~ @left_open@ OR coalesce(before ~ @may_go_on@, false)) OVER (ORDER BY n) AS is_unsure
                FROM (
                    SELECT code, token, n, lag(token) OVER (ORDER BY n) AS before
                    FROM (SELECT @literal_or_comment@ || coalesce((
                            SELECT string_agg(DISTINCT replace(@dollar_string@, 'TAG', tag[1]), '')
                            FROM regexp_matches(query, @dollar_tag@, 'g') tag), '') AS pattern OFFSET 0) lexer,
                        unnest(regexp_split_to_array(query, pattern),
                            ARRAY(SELECT (regexp_matches(query, pattern, 'g'))[1]))
                            WITH ORDINALITY parts (code, token, n)) tokens) judged) result
        WHERE left_out IS NULL AND query ~* @may_write@ OFFSET 0
    )
    SELECT 16, '', left_out, 0, 0, json_build_object(
        'object', 'unread_statements', 'name', left_out, 'statements', count(*), 'calls', sum(calls),
        'wal_bytes', sum(wal_bytes))
    FROM counted WHERE left_out IS NOT NULL GROUP BY left_out
  UNION ALL
    -- COPY's options may be bare words, so they are left out, but for the one that bears on batching.
    SELECT 17, '', '', 0, 0, json_build_object(
        'object', 'statement',
        'text', CASE WHEN text ~* '^copy\s*\(' THEN substring(text FROM @copied_query@) || ' TO STDOUT'
            WHEN target IS NULL THEN text
            ELSE target || CASE WHEN source ~* '^from\s*stdin' THEN 'FROM STDIN'
                    WHEN source ~* '^from\s*program' THEN 'FROM PROGRAM $0' ELSE 'FROM $0' END
                || CASE WHEN options ~* '\mdefault\M' THEN ' (DEFAULT $0) ' ELSE ' ' END
                || substr(source, length(options) + 1) END,
        'cut', nullif(is_cut AND (target IS NULL OR query ~* '\m(where|default)\M'), false),
        'calls', calls, 'rows', rows, 'wal_bytes', wal_bytes, 'wal_records', wal_records, 'wal_fpi', wal_fpi,
        'level', CASE WHEN toplevel THEN 'top' WHEN NOT toplevel THEN 'nested' END)
    FROM scrubbed, substring(text FROM @copy_target@) target, substr(text, length(target) + 1) source,
        substring(source FROM @before_where@) options
    WHERE calls > 0 AND (text ~* @writes@ OR source <> ''))
