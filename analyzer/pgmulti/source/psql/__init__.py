"""psql's handling of a script: splitting, variables, conditions and transactions."""
