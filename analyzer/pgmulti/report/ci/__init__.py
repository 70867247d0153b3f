"""The output formats for CI services."""
