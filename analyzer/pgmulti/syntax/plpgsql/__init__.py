"""The block structure of PL/pgSQL."""
