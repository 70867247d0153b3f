"""Computes the values of a routine's expressions and the rows of its queries, as far as they can be known."""
