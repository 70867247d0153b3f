"""The output formats of `compare`."""
