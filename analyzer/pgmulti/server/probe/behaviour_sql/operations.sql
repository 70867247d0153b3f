-- The operations that a patch may batch. Each case of ways/ is run with those of its kinds that have its slots.
-- behaviour_cases.py describes the slots.

-- operation: copy
-- name: COPY
-- kind: copy
COPY {table} (id) FROM stdin{options}{where};
{lines}
\.

-- operation: insert
-- name: INSERT VALUES
-- kind: dml
INSERT INTO {table} (id) VALUES {values};

-- operation: insert
-- name: INSERT SELECT
-- kind: dml
INSERT INTO {table} (id) SELECT {value} FROM {source}{where};

-- operation: insert
-- name: INSERT in WITH
-- kind: dml
WITH written AS (INSERT INTO {table} (id) SELECT {value} FROM {source}{where}) SELECT 1 AS done;

-- operation: merge
-- name: MERGE
-- kind: merge
-- since: 15
MERGE INTO {table} USING (SELECT id AS n FROM {source}{where}) s ON false
  WHEN NOT MATCHED THEN INSERT (id) VALUES ({value_of_n});

-- operation: create-table-as
-- name: CREATE TABLE AS
-- kind: create
CREATE TABLE {table} AS SELECT {value} AS id FROM {source}{where};

-- operation: create-matview
-- name: CREATE MATERIALIZED VIEW
-- kind: create
CREATE MATERIALIZED VIEW {table} AS SELECT {value} AS id FROM {source}{where};

-- operation: refresh-matview
-- name: REFRESH MATERIALIZED VIEW
-- kind: create
CREATE MATERIALIZED VIEW {table} AS SELECT {value} AS id FROM {source}{where} WITH NO DATA;
REFRESH MATERIALIZED VIEW {table};

-- operation: rewrite
-- name: ALTER TABLE that rewrites
-- kind: create
CREATE TABLE {table} AS SELECT id FROM {source};
ALTER TABLE {table} ALTER id TYPE text USING {value};
