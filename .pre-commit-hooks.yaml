- id: pgmulti
  name: pgmulti
  description: Finds migrations that take a table off PostgreSQL's batched COPY path, or rewrite it.
  entry: pgmulti check --hook
  language: python
  files: (?i)\.(sql|psql|pgsql)$
  # In parallel, every process would replay the history again.
  require_serial: true
