"""Follows the control flow of PL/pgSQL: blocks, conditions, loops and exception handlers."""
