"""The model of a database: frozen objects, stable ids, dependency edges, and built-ins per version."""
