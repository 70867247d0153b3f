-- The entry in `line`, with the secrets in its texts masked. snapshot_masks.py has the patterns.
SELECT '{' || string_agg(to_json(key) || ':' || CASE WHEN key !~ @holds_text@ THEN value::text ELSE (
    SELECT CASE json_typeof(value) WHEN 'array' THEN '[' || string_agg(to_json(masked)::text, ',' ORDER BY item) || ']'
        ELSE min(to_json(masked)::text) END
    FROM json_array_elements_text(CASE json_typeof(value) WHEN 'array' THEN value ELSE json_build_array(value) END)
        WITH ORDINALITY items (original, item),
    LATERAL (
        WITH source AS (
            SELECT translate(original, @marks@, '     ') AS text, key ~ @holds_sql@ AS is_sql,
                coalesce(substring(original FROM @body_tag@), '') AS body_tag
        ), lexer AS (
            -- A body in SQL or PL/pgSQL is read as code. Any other dollar quote is a string.
            SELECT text, CASE WHEN is_sql THEN @token@ || coalesce((
                SELECT string_agg(DISTINCT replace(@dollar_string@, 'TAG', tag[1]), '')
                FROM regexp_matches(text, @dollar_tag@, 'g') tag WHERE '$' || tag[1] || '$' <> body_tag), '')
                ELSE '^.+$' END AS pattern, is_sql
            FROM source
        ), tokens AS (
            SELECT n, code, opening, CASE WHEN opening ILIKE 'e''' THEN
                    opening || regexp_replace(substr(token, 3), @continuation@, '\1', 'g')
                    ELSE coalesce(token, '') END AS token,
                CASE WHEN opening ~ '''$' THEN '''' WHEN opening = '/*' THEN '*/' WHEN opening = '--' THEN ''
                    ELSE opening END AS closing,
                token IS NOT NULL AND opening NOT IN ('"', '--', '/*') AS is_string
            FROM lexer,
                unnest(regexp_split_to_array(text, pattern), ARRAY(SELECT (regexp_matches(text, pattern, 'g'))[1]))
                    WITH ORDINALITY parts (code, token, n),
                coalesce(CASE WHEN is_sql THEN substring(token FROM @opening@) END, '') opening
        ), contents AS (
            -- A string, with the comments and quoted names before it, is one group.
            SELECT *, substr(token, length(opening) + 1, length(token) - length(opening || closing)) AS content,
                count(*) FILTER (WHERE is_string) OVER (ORDER BY n) + (NOT is_string)::int AS string
            FROM tokens
        ), strings AS (
            SELECT string, min(content) FILTER (WHERE is_string) AS content, min(n) FILTER (WHERE is_string) AS n,
                string_agg(code || CASE opening WHEN '"' THEN content ELSE '' END, '' ORDER BY n) AS code
            FROM contents GROUP BY string HAVING bool_or(is_string)
        ), pieces AS (
            -- The strings, then the comments, each after a mark that says how it is joined to the one before.
            SELECT string AS piece, n, content, code,
                CASE WHEN code ~* @concatenation@ THEN @joined@
                    WHEN code ~* @next_argument@ OR code ~ @perhaps_appended@ THEN @argument@
                    WHEN code ~ @through_a_value@ THEN @interrupted@ ELSE @apart@ END AS mark,
                code ~* @names_a_secret@ OR code ~* @next_argument@ AND (
                    lag(code || content) OVER so_far ~* @sets_a_secret@
                    OR lag(content) OVER so_far ~* @is_secrets_key@
                        AND max(string) FILTER (WHERE code ~* 'build_object') OVER so_far
                            >= coalesce(max(string) FILTER (WHERE code ~* ';|\[|\min\M') OVER so_far, 0)) AS is_secret
            FROM strings WINDOW so_far AS (ORDER BY string)
          UNION ALL
            SELECT (SELECT count(*) FROM strings) + row_number() OVER (ORDER BY n), n, content, '', @comment@, false
            FROM contents WHERE opening IN ('--', '/*')
        ), stretches AS (
            -- All pieces as one text, cut into what leads up to each possible secret, and that secret.
            SELECT m, lead, secret, right(concat(string_agg(lead || secret, '') OVER recent, lead), 4000) AS before,
                sum(length(lead || secret) - length(translate(lead || secret, @marks@, ''))) OVER (ORDER BY m) AS piece
            FROM (SELECT string_agg(mark || content, '' ORDER BY piece) AS text FROM pieces) whole,
                unnest(regexp_split_to_array(text, @secret@, 'i'),
                    ARRAY(SELECT coalesce(@leads@) FROM regexp_matches(text, @secret@, 'gi') found),
                    ARRAY(SELECT coalesce(@secrets@) FROM regexp_matches(text, @secret@, 'gi') found))
                    WITH ORDINALITY parts (gap, name, match, m),
                concat(gap, name) lead, coalesce(match, '') secret
            WINDOW recent AS (ORDER BY m ROWS BETWEEN 20 PRECEDING AND 1 PRECEDING)
        ), judged AS (
            SELECT m, lead, secret, piece, context, context ~* @is_dynamic_sql@ AND context ~* @is_column@
                AND secret !~ @is_quoted@ AS is_code
            FROM stretches, reverse(substring(reverse(before) FROM @up_to_a_break@)) context
        ), arguments AS (
            -- The strings that format() puts in the place of a secret.
            SELECT later.piece
            FROM judged,
                LATERAL regexp_matches(secret, @specifier@, 'g') WITH ORDINALITY specifiers (specifier, nth),
                LATERAL (
                    SELECT p.piece, regexp_replace(
                        string_agg(code, '') OVER (ORDER BY p.piece), @brackets@, '', 'g') AS code
                    FROM pieces p WHERE p.piece BETWEEN judged.piece + 1 AND judged.piece + 40) later
            WHERE NOT is_code AND later.code !~ '[);]'
                AND length(regexp_replace(later.code, '\(.*|[^,(]', '', 'g')) = coalesce(specifier[1]::numeric, nth + (
                    SELECT count(*) FROM regexp_matches(replace(context, '%%', ''), @specifier@, 'g')))
        ), masked_pieces AS (
            SELECT n, CASE WHEN is_secret OR piece IN (SELECT piece FROM arguments)
                THEN regexp_replace(new.content, '.+', @mask@) ELSE new.content END AS content
            FROM (
                SELECT string_agg(lead || CASE WHEN is_code THEN secret ELSE (
                    SELECT string_agg(CASE WHEN hidden <> '' THEN @mask@ ELSE '' END || coalesce(kept, ''),
                        '' ORDER BY k)
                    FROM unnest(regexp_split_to_array(secret, @structure@),
                        ARRAY(SELECT (regexp_matches(secret, @structure@, 'g'))[1]))
                        WITH ORDINALITY parts (hidden, kept, k)) END, '' ORDER BY m) AS text
                FROM judged) whole,
                unnest((regexp_split_to_array(text, '[' || @marks@ || ']'))[2:]) WITH ORDINALITY new (content, piece)
                -- A full join is never a nested loop, which the planner would choose for the one row that it expects.
                FULL JOIN pieces USING (piece)
        )
        SELECT string_agg(code || coalesce(opening || new.content || closing, token), '' ORDER BY n) AS masked
        FROM tokens FULL JOIN masked_pieces new USING (n)) result
) END, ',' ORDER BY field) || '}'
FROM json_each(line::json) WITH ORDINALITY fields (key, value, field)
