"""Names, types, overloads, inlining and folding: what the server makes of an expression."""
