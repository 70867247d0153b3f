"""DDL, settings and transactions: each statement takes the catalog to its next state."""
