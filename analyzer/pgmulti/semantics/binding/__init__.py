"""Parse analysis: resolves the names, types and overloads in an expression or a query."""
